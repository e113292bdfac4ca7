/* What the files that lower steps share. */
#ifndef CEXEC_PLAN_LOWER_PARTS_H
#define CEXEC_PLAN_LOWER_PARTS_H

#include "plan/lower.h"

/* ---- lower.c: values, kernels and copies. NULL means that memory ran out. ---- */

void *lowering_alloc(lowering *l, size_t bytes);
node *add_node(lowering *l, node_kind kind);
size_t new_slot(lowering *l, cx_type_ type);
void use_slot(lowering *l, void *pointer, size_t offset);
item item_at(const lowering *l, const item_list *values, size_t k);
size_t slot_of(lowering *l, item value_item, const cx_sender *s);
item *send_items(lowering *l, size_t count);
bool bind_condition(lowering *l, const bool **condition, const cx_sender *s);
bool lower_kernel(lowering *l, const cx_sender *s);
const step *lower_step(lowering *l, const step *s);

/* ---- lower_control.c: forks, loops and branches ---- */

bool lower_steps(lowering *l, const step *from, const step *to, node **list);
bool lower_nested(lowering *l, const step *s);

#endif
