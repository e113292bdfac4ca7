cexec_add_test(algorithm
  SOURCES arrays.c dispatch.c elements.c functions.c histograms.c huge.c misuse.c moves.c pipelines.c reductions.c
          scans.c selections.c sorts.c types.c)
