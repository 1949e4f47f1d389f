# Runs at install time: copies the libraries that opclock needs to lib/opclock, and points the executable at them.
# glibc and SQLite stay the machine's own; conda's SQLite would bring 33 MB of ICU with it.
file(GET_RUNTIME_DEPENDENCIES
  EXECUTABLES ${built}
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|resolv|sqlite3)\\.so"
  RESOLVED_DEPENDENCIES_VAR libraries)

set(prefix $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX})
file(MAKE_DIRECTORY ${prefix}/lib/opclock)
foreach(library IN LISTS libraries)
  cmake_path(GET library FILENAME name)
  execute_process(COMMAND ${CMAKE_STRIP} -o ${prefix}/lib/opclock/${name} ${library} COMMAND_ERROR_IS_FATAL ANY)
endforeach()

# Replaces the whole search path, to which conda's compiler adds its own folder.
file(RPATH_SET FILE ${prefix}/bin/opclock NEW_RPATH "$ORIGIN/../lib/opclock:/usr/local/cuda/lib64")
