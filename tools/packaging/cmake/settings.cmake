# Compiler settings and the helpers that declare layers and programs.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# The same objects go into the executable and into the bindings' shared libraries.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

# Most of a file's time goes on library headers, so files compile in groups. Private names must differ within one.
option(CMAKE_UNITY_BUILD "Compile several files as one unit" ${PROJECT_IS_TOP_LEVEL})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Relative paths let every preset and every checkout share one cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE})
endif()

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict) # GCC 12 reports it falsely inside std::string (GCC bug 105329).
endif()
if(REDOFLOW_WERROR)
  add_compile_options(-Werror)
endif()
if(REDOFLOW_SANITIZE)
  add_compile_options(-fsanitize=${REDOFLOW_SANITIZE} -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${REDOFLOW_SANITIZE})
endif()
if(REDOFLOW_PROFILE STREQUAL record)
  add_compile_options(-fprofile-generate)
  add_link_options(-fprofile-generate)
elseif(REDOFLOW_PROFILE STREQUAL use)
  # Code that the samples never reach is optimised as usual.
  add_compile_options(-fprofile-use -fprofile-partial-training -fprofile-correction -Wno-missing-profile)
endif()

find_package(fmt REQUIRED)

# Lets `target`, and its users unless PRIVATE follows, include the folder's headers by their paths from the project's
# root. The root itself is on no include path, so including a folder that is not linked fails to build.
function(redoflow_expose target folder)
  string(REPLACE / . name ${folder})
  set(root ${PROJECT_BINARY_DIR}/layers/${name}.include)
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY ${root}/${parent})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${root}/${folder} SYMBOLIC)
  if(NOT ARGN)
    set(ARGN PUBLIC)
  endif()
  target_include_directories(${target} ${ARGN} $<BUILD_INTERFACE:${root}>)
endfunction()

function(redoflow_folder target type)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(${target} ${type} ${sources})
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  redoflow_expose(${target} ${folder})
endfunction()

# Makes the current folder the library redoflow_NAME. Its users can include what it USES, but not what it LINKS.
function(redoflow_layer name)
  cmake_parse_arguments(it "" "" "USES;LINKS" ${ARGN})
  redoflow_folder(redoflow_${name} STATIC)
  target_link_libraries(redoflow_${name} PUBLIC ${it_USES} PRIVATE ${it_LINKS})
endfunction()

# Makes the current folder the module redoflow-NAME.so, which the executable loads when a run needs it.
function(redoflow_module name)
  cmake_parse_arguments(it "" "" USES ${ARGN})
  set(target redoflow_module_${name})
  redoflow_folder(${target} MODULE)
  target_link_libraries(${target} PRIVATE ${it_USES})
  target_link_options(${target} PRIVATE LINKER:--as-needed LINKER:--exclude-libs,ALL LINKER:--no-undefined)
  set_target_properties(${target} PROPERTIES
    PREFIX "" OUTPUT_NAME redoflow-${name} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/modules)
  install(TARGETS ${target} DESTINATION ${CMAKE_INSTALL_LIBDIR}/redoflow COMPONENT redoflow)
endfunction()

# For code that is not worth the optimiser's time. A level may follow. It must be linked after all hot code.
function(redoflow_cold target)
  target_compile_options(${target} PRIVATE "$<$<CONFIG:Release>:-O0;${ARGN}>")
endfunction()

# Programs get mimalloc. Libraries leave the choice to their host, and sanitizers bring their own.
function(redoflow_use_mimalloc target)
  if(NOT REDOFLOW_SANITIZE)
    find_package(mimalloc REQUIRED)
    target_link_libraries(${target} PRIVATE -Wl,--push-state,--no-as-needed mimalloc -Wl,--pop-state)
  endif()
endfunction()
