# Makes the staged files follow Debian's rules. CPack runs this before it packs them.
set(share ${CPACK_TEMPORARY_INSTALL_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/share)
if(CPACK_GENERATOR STREQUAL DEB AND EXISTS ${share}/man/man1/redoflow.1)
  execute_process(COMMAND gzip -9n ${share}/man/man1/redoflow.1 COMMAND_ERROR_IS_FATAL ANY)
  file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
endif()
