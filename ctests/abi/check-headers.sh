#!/bin/sh
# Usage: check-headers.sh LIBRARY COMPILER [FLAG...]
# In one dialect: each header compiles alone, every export is declared, and every macro works.
set -eu

library=$(realpath "$1")
shift
set -- "$@" -Wall -Wextra -Werror -Iinclude
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for header in include/*.h; do
    printf '#include <%s>\nint main(void) { return 0; }\n' "${header#include/}" | "$@" -fsyntax-only -
done

# In C++ this links only if the prototypes are extern "C".
{
    printf '#include "%s"\n' include/*.h
    echo 'void (*exports[])(void) = {'
    nm -D --defined-only "$library" | sed -n 's/.* T \(PMIx_.*\)/(void (*)(void)) \1,/p'
    echo '};'
    echo 'int main(void) { return 0; }'
} | "$@" -I. - -xnone "$library" -o "$work/exports"

sed -n 's/^#define \([A-Za-z_]*[A-Za-z]\)[( ].*/\1/p' include/pmix_macros.h | while read -r macro; do
    grep -qw "$macro" ctests/abi/macros.c || { echo "ctests/abi/macros.c does not use $macro" >&2; exit 1; }
done
"$@" ctests/abi/macros.c -xnone "$library" -o "$work/macros"
ln -s "$library" "$work/libpmix.so.2"
LD_LIBRARY_PATH=$work "$work/macros"

for library_kind in -DAS_OURS -DAS_STOCK; do
    "$@" "$library_kind" ctests/abi/server_init.c -o "$work/server_init"
    "$work/server_init"
done
