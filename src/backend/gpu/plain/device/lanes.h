/* What lang/lang.h asks of the user of team code, where a team is a whole block. It follows launch.h. */

typedef struct cx_team {
  unsigned lane, pending;
  char *memory;
  char *exchange; /* room for one value from each lane */
  char **accumulators;
} cx_team;

CX_GPU_INLINE void sync_team(cx_team *team) {
  sync_block();
  team->pending = 0;
}

/* Gives `to` what the lane `giver` has in `own`. */
CX_GPU_INLINE void pass_between_lanes(cx_team *team, u32 giver, const void *own, void *to, u32 bytes, u32 alignment) {
  sync_team(team);
  copy_words(team->exchange + team->lane * bytes, own, bytes, alignment);
  sync_team(team);
  copy_words(to, team->exchange + giver * bytes, bytes, alignment);
}

/* A variable may be declared with an alignment beyond its size. */
#define UNIT_OF(value) (__alignof__(value) | sizeof(value))

#define cx_sync_lanes(team, lanes) sync_team(team)
#define cx_take_from_later_lane(team, lanes, step, own, later, padding) \
  pass_between_lanes(team, ((team)->lane + (1U << (step))) % (lanes), &(own), &(later), sizeof(own), UNIT_OF(own))
#define cx_hand_out(team, lanes, value) pass_between_lanes(team, 0, &(value), &(value), sizeof(value), UNIT_OF(value))
#define cx_hand_out_total cx_hand_out
