/* Answers the shells' scripts in completion/, from the same tables that drive parsing. */
#ifndef CLI_COMPLETE_H
#define CLI_COMPLETE_H

/*
 * `words` follow "pentad" on the command line, and the last is the one being typed. Prints a line
 * for each way to finish it: the whole word, a tab and a description. A line of ":files", a tab
 * and a prefix says that a file's name may follow that prefix.
 */
void complete_print(int count, char **words);

#endif
