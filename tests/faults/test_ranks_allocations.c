#include "faults/sweep.h"

int main(int argc, char **argv)
{
    return sweep_on_every_backend(ranks_scenarios, 3, argc, argv);
}
