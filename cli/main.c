#include "arena.h"
#include "dispatch.h"
#include "error.h"

int main(int argc, char **argv)
{
    cli_dispatch(argc - 1, argv + 1);
    cli_release_to(0);
    return (int)cli_exit_status();
}
