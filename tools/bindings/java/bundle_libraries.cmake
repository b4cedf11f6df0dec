# Fills the folder OUTPUT with the jar's resources: LIBRARY, the shared libraries that it needs beyond those of
# any Linux system, their licences, and a list of the files. Run with cmake -P.
cmake_minimum_required(VERSION 3.25)

set(native ${OUTPUT}/redoflow/linux-${ARCHITECTURE})
file(REMOVE_RECURSE ${OUTPUT})
file(MAKE_DIRECTORY ${native} ${OUTPUT}/META-INF/licenses)
file(COPY_FILE ${LICENSE} ${OUTPUT}/META-INF/LICENSE)

file(GET_RUNTIME_DEPENDENCIES MODULES ${LIBRARY} RESOLVED_DEPENDENCIES_VAR needed
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+|z)\\.so")
foreach(library ${LIBRARY} ${needed})
  cmake_path(GET library FILENAME name)
  file(COPY_FILE ${library} ${native}/${name})
  file(APPEND ${native}/files "${name}\n")
endforeach()

foreach(library ${needed})
  cmake_path(GET library FILENAME name)
  execute_process(COMMAND dpkg-query --search */${name} OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:]+" package "${owner}")
  if(EXISTS /usr/share/doc/${package}/copyright)
    file(COPY_FILE /usr/share/doc/${package}/copyright ${OUTPUT}/META-INF/licenses/${name}.txt)
  else()
    message(WARNING "The jar carries ${name}, whose licence was not found. Add it before passing the jar on.")
  endif()
endforeach()
