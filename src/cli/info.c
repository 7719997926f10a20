/* `bilevel info`: what the library runs on. */
#include "commands.h"
#include "json_line.h"

#include <bilevel/bilevel.h>

#include <stdio.h>
#include <string.h>

static exit_status info(const arguments *given)
{
    if (argument(given, "json")) {
        print_json_line(json_pack("{ss ss si ss ss}", "version", bl_version(), "instruction_set",
                                  bl_instruction_set(), "threads", bl_default_threads(),
                                  "blas_core", bl_blas_core(), "blas_threading",
                                  bl_blas_threading()));
    } else {
        printf("version          %s\n", bl_version());
        printf("instruction set  %s\n", bl_instruction_set());
        printf("threads          %d\n", bl_default_threads());
        printf("OpenBLAS         %s kernels, %s threading\n", bl_blas_core(), bl_blas_threading());
    }
    if (strcmp(bl_blas_threading(), "openmp") != 0)
        complain("note: large products use the library's own kernels, since only OpenBLAS's OpenMP "
                 "build is safe to call from its threads");
    return STATUS_RESULT;
}

const command info_command = {
    .name = "bilevel info",
    .summary = "Show the version, instruction set, threads and OpenBLAS build.",
    .example = "bilevel info",
    .flags = (const flag[]){{.name = "json", .help = "print one JSON object"}, {0}},
    .run = info,
};
