/* A rough model of what runs a segment, from which the planner guesses whether steps are quicker side by side. */
#ifndef CEXEC_SEGMENT_OVERLAP_MACHINE_H
#define CEXEC_SEGMENT_OVERLAP_MACHINE_H

#include <stdbool.h>
#include <stddef.h>

/* Times are in nanoseconds. */
typedef struct machine {
  double threads;          /* that run at once, each at full speed */
  double ns_per_operation; /* on one of them */
  double bytes_per_ns;
  double link_bytes_per_ns; /* each way between the host and a device; 0 on the CPU */
  double most_lanes;        /* that share an iteration with CX_EACH loops */
  double least_share_ns;    /* of a kernel's work, that repays one more thread */
  double gather_ns;         /* that each of a kernel's threads loses, if it has several */

  double launch_ns; /* of a group that runs in turn */
  double task_ns;   /* that each step of a graph takes from the whole machine */
  double edge_ns;   /* from the end of a step to the start of one that waits for it */

  double least_gain_ns; /* that repays a graph */
  double most_share;    /* of the time in turn, that a graph may take */
  double build_ns;      /* for each node of a segment that runs just once, if it has a graph to build */

  /* A segment with a loop and at most this many nodes has a quicker way to run, which a graph would give up. */
  size_t resident_nodes;
  double most_resident_share;
} machine;

/* What a kernel or a copy has to do. */
typedef struct effort {
  double iterations, operations; /* the second of one iteration */
  double bytes;
  bool has_each;
} effort;

typedef struct duration {
  double alone;   /* with the machine to itself */
  double load;    /* that it takes from the whole machine, which is at most that */
  double link[2]; /* and from the link to the host, in each direction */
} duration;

duration duration_on(const machine *m, effort e);

/* Whether it leaves too little of the machine for anything to run beside it. */
static inline bool fills_machine(duration d) { return d.load >= 0.75 * d.alone; }

#endif
