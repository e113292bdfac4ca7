target_sources(cexec_objects PRIVATE absent.c)
