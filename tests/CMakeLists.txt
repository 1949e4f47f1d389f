find_package(doctest REQUIRED)

# Optimising the tests themselves would take far longer than it saves.
add_compile_options(-O0)

add_library(test_main OBJECT unit/main.cpp)
target_link_libraries(test_main PRIVATE opclock_jit doctest::doctest)

# unit/*.cpp test the engine, and unit/server/*.cpp the service.
file(GLOB jit_test_sources CONFIGURE_DEPENDS unit/*.cpp)
list(FILTER jit_test_sources EXCLUDE REGEX "/main\\.cpp$")
add_executable(jit_tests $<TARGET_OBJECTS:test_main> ${jit_test_sources})
target_link_libraries(jit_tests PRIVATE opclock_jit doctest::doctest)
target_precompile_headers(jit_tests PRIVATE ${OPCLOCK_COMMON_HEADERS} <doctest/doctest.h>)

# A stand-in for the NVIDIA driver: fake_driver/libcuda.so.1 beside the executables.
add_library(fake_driver MODULE fake_driver/fake_driver.cpp fake_driver/fake_kernels.cpp)
target_include_directories(fake_driver PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(fake_driver SYSTEM PRIVATE ${OPCLOCK_CUDA_INCLUDE})
set_target_properties(fake_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
                                             LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fake_driver)
add_dependencies(jit_tests fake_driver)

file(GLOB server_test_sources CONFIGURE_DEPENDS unit/server/*.cpp)
add_executable(server_tests $<TARGET_OBJECTS:test_main> ${server_test_sources})
target_link_libraries(server_tests PRIVATE opclock_server doctest::doctest)
target_precompile_headers(server_tests REUSE_FROM jit_tests)

# The daemon with a stand-in for the engine, whose symbols take the place of the library's.
add_executable(opclock_stand_in stand_in/engine.cpp ${PROJECT_SOURCE_DIR}/server/main.cpp)
target_link_libraries(opclock_stand_in PRIVATE opclock_server)

set_target_properties(opclock_stand_in jit_tests server_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_test(NAME jit_tests COMMAND jit_tests)
add_test(NAME server_tests COMMAND server_tests)

# The other tests drive the executable. The interpreters are looked for when they run.
file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} e2e/test_*.py gpu/test_*.py)
foreach(script IN LISTS scripts)
  add_test(NAME ${script} COMMAND python3 run_unittest.py ${script} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endforeach()
add_test(NAME browser COMMAND npm test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/web)
set_tests_properties(${scripts} browser PROPERTIES ENVIRONMENT OPCLOCK=$<TARGET_FILE:opclock> SKIP_RETURN_CODE 77)
set_tests_properties(browser PROPERTIES SKIP_REGULAR_EXPRESSION " pass 0\n[^\n]* fail 0\n")

add_subdirectory(fuzz)
