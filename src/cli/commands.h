/* The commands of the program, each defined in the file of its name. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "command.h"

extern const command classify_command;
extern const command clean_command;
extern const command fewshot_command;
extern const command info_command;
extern const command solve_command;

#endif
