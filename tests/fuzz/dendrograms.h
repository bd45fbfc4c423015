/* The calls that make or read a linkage matrix. They are part of the target in trees.c. */
#ifndef TESTS_FUZZ_DENDROGRAMS_H
#define TESTS_FUZZ_DENDROGRAMS_H

#include "input.h"

void fuzz_linkage_of_mst(struct input *input);
void fuzz_cuts(struct input *input);
void fuzz_leaf_order(struct input *input);
void fuzz_newick(struct input *input);

#endif
