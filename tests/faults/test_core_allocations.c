#include "faults/sweep.h"

int main(int argc, char **argv)
{
    return sweep_on_every_backend(core_scenarios, 1, argc, argv);
}
