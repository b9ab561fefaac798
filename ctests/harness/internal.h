/* What the parts of the harness share with each other, and cases do not need. */
#ifndef INTERNAL_H
#define INTERNAL_H

#include "harness.h"

#define PASSED 42 /* exit status; unlike 0, a library will not produce it by accident */

extern struct defined { struct spec spec; const char *area; } *defined;
extern size_t ndefined;
void load_area(const char *path);
const struct spec *find_spec(const char *name);

_Noreturn void be_case(void);
_Noreturn void be_role(const char *name);
void run_on_nodes(void);
void describe_exit(int status, char *out, size_t size);

char **change_env(char **env, const char *change); /* "NAME=value" sets, "NAME" unsets */
char **on_library(char **env, enum library library);
pid_t start_self(const char *option, const char *argument, char **env);

#endif
