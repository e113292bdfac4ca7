/* Copies nodes whose addresses are final, with what cx_op_explain says of them. */
#include "plan/lower_parts.h"
#include "plan/reorder.h"

void add_remark(const reordering *r, const node *n, const char *text) {
  node_remark *added = lowering_alloc(r->lowering, sizeof *added);
  if (!added) return;
  *added = (node_remark){r->planned->remarks, n, text};
  r->planned->remarks = added;
}

size_t count_nodes(const node *list, size_t most) {
  size_t count = 0;
  for (const node *n = list; n && count <= most; n = n->next) {
    count += n->kind == NODE_FOREIGN ? most + 1 : 1;
    if (n->kind == NODE_LOOP) count += count_nodes(n->loop.head, most) + count_nodes(n->loop.tail, most);
    if (n->kind == NODE_BRANCH) count += count_nodes(n->branch.yes, most) + count_nodes(n->branch.no, most);
    for (size_t b = 0; n->kind == NODE_FORK && b < n->fork.count; ++b) count += count_nodes(n->fork.branches[b], most);
  }
  return count;
}

static node *copy_of(const reordering *r, const node *list) {
  node *copy = NULL;
  insert_copy(r, list, &copy);
  return copy;
}

static void copy_parts(const reordering *r, node *n) {
  if (n->kind == NODE_LOOP) {
    n->loop.head = copy_of(r, n->loop.head);
    n->loop.tail = copy_of(r, n->loop.tail);
  } else if (n->kind == NODE_BRANCH) {
    n->branch.yes = copy_of(r, n->branch.yes);
    n->branch.no = copy_of(r, n->branch.no);
  } else if (n->kind == NODE_FORK) {
    node **branches = lowering_alloc(r->lowering, n->fork.count * sizeof(node *));
    for (size_t b = 0; branches && b < n->fork.count; ++b) branches[b] = copy_of(r, n->fork.branches[b]);
    if (branches) n->fork.branches = branches;
  }
}

node **insert_copy(const reordering *r, const node *list, node **link) {
  for (const node *n = list; n; n = n->next) {
    node *copy = lowering_alloc(r->lowering, sizeof *copy);
    if (!copy) break;
    *copy = *n;
    copy_parts(r, copy);
    const char *remark = remark_on(r->planned, n);
    if (remark) add_remark(r, copy, remark);
    copy->next = *link;
    *link = copy;
    link = &copy->next;
  }
  return link;
}
