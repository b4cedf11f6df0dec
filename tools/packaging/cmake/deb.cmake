# The Debian package that `cpack` makes of what is installed.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The redoflow project" CACHE STRING "The package's maintainer, as Name <address>")
set(CPACK_PACKAGE_DESCRIPTION "\
Replays dumps of V$LOGMNR_CONTENTS into committed changes in commit order, with
every value exact. Holds the command line, and the libraries for C and C++.")
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/deb_layout.cmake)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
# The libraries come from what the files link, so a new one needs no line here.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_DEPENDS tzdata)
# For building against redoflow::parser (the first four) and redoflow::pipeline.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libcctz-dev, libfmt-dev, libhwy-dev, libicu-dev, \
libarchive-dev, libisal-dev, libre2-dev, libsimdjson-dev, libtbb-dev, libzstd-dev, zlib1g-dev, pkg-config")
include(CPack)
