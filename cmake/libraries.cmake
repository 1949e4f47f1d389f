find_package(nlohmann_json REQUIRED)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)

# Only the headers: NVRTC and the driver are loaded at run time. find_package(CUDAToolkit) would prefer a system
# toolkit to the environment's.
find_path(OPCLOCK_CUDA_INCLUDE nvrtc.h PATH_SUFFIXES targets/x86_64-linux/include PATHS /usr/local/cuda/include REQUIRED)

# opclock_find_library(TARGET LIBRARY HEADER) makes an imported target of a plain C library.
function(opclock_find_library target library header)
  find_library(${target}_LIBRARY ${library} REQUIRED)
  find_path(${target}_INCLUDE ${header} REQUIRED)
  add_library(${target} INTERFACE IMPORTED)
  target_link_libraries(${target} INTERFACE ${${target}_LIBRARY})
  target_include_directories(${target} INTERFACE ${${target}_INCLUDE})
endfunction()

opclock_find_library(seccomp seccomp seccomp.h)
opclock_find_library(sqlite sqlite3 sqlite3.h)
opclock_find_library(zstd zstd zstd.h)
opclock_find_library(postgres pq libpq-fe.h)
opclock_find_library(sha256 crypto openssl/sha.h)

# CLI11 and cpp-httplib come as headers that take many seconds to compile, so each one's implementation is built once.
find_path(OPCLOCK_CLI11_INCLUDE CLI/impl/App_inl.hpp REQUIRED)
file(GLOB cli11_parts RELATIVE ${OPCLOCK_CLI11_INCLUDE} ${OPCLOCK_CLI11_INCLUDE}/CLI/impl/*_inl.hpp)
list(TRANSFORM cli11_parts REPLACE "^(.+)$" "#include <\\1>")
list(JOIN cli11_parts "\n" cli11_source)
file(CONFIGURE OUTPUT cli11/cli11.cpp CONTENT "@cli11_source@\n" @ONLY)
add_library(cli11 STATIC ${PROJECT_BINARY_DIR}/cli11/cli11.cpp)
target_include_directories(cli11 SYSTEM PUBLIC ${OPCLOCK_CLI11_INCLUDE})
target_compile_definitions(cli11 PUBLIC CLI11_COMPILE)
target_compile_options(cli11 PRIVATE -w -O0)

# httplib.h marks its implementation with two rules, for this purpose.
find_file(OPCLOCK_HTTPLIB_HEADER httplib.h REQUIRED)
file(READ ${OPCLOCK_HTTPLIB_HEADER} whole)
string(REPEAT "-" 76 rule)
string(FIND "${whole}" "// ${rule}\n" start)
string(FIND "${whole}" "// ${rule}\n" end REVERSE)
math(EXPR length "${end} - ${start}")
string(SUBSTRING "${whole}" 0 ${start} declarations)
string(SUBSTRING "${whole}" ${start} ${length} implementation)
string(SUBSTRING "${whole}" ${end} -1 closing)
string(REPLACE "inline " "" implementation "${implementation}")
file(CONFIGURE OUTPUT httplib/httplib.h CONTENT "@declarations@@closing@" @ONLY)
file(CONFIGURE OUTPUT httplib/httplib.cpp CONTENT "#include \"httplib.h\"\nnamespace httplib {\n@implementation@}\n" @ONLY)
add_library(httplib STATIC ${PROJECT_BINARY_DIR}/httplib/httplib.cpp)
# -I, not -isystem, so that this header comes ahead of the whole one beside the other libraries' headers.
target_include_directories(httplib PUBLIC ${PROJECT_BINARY_DIR}/httplib)
target_compile_definitions(httplib PUBLIC CPPHTTPLIB_LISTEN_BACKLOG=1024)
target_compile_options(httplib PRIVATE -w)
# TLS is for the command line, which may reach a daemon through a proxy.
find_package(OpenSSL 3 REQUIRED COMPONENTS SSL)
target_compile_definitions(httplib PUBLIC CPPHTTPLIB_OPENSSL_SUPPORT)
target_link_libraries(httplib PUBLIC Threads::Threads OpenSSL::SSL)

set(OPCLOCK_COMMON_HEADERS
  <algorithm> <chrono> <condition_variable> <expected> <filesystem> <format> <functional> <future> <map> <optional>
  <ranges> <set> <span> <string> <thread> <vector> <nlohmann/json.hpp>)
