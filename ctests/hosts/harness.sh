# shellcheck shell=bash
# Shared by the real-host runners. A runner sources this file, declares its cases with
# `add_case NAME COMMAND...`, and ends with `main "$@"`.
#
# Each case runs in network, mount, UTS and PID namespaces of its own. Nothing can leave the
# machine, no system file changes, and when the case ends the kernel ends what it started.
#
# Settings: PMIX_PEERS (where `install` put the peers), HOSTS_TIMEOUT (seconds per case, 40),
# HOSTS_KEEP=1 (keep the logs; their folder is named on stderr).

HERE=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
RUNNER=$(readlink -f "$0")
PEERS=${PMIX_PEERS:-$HOME/.cache/pmix-peers}
DEBIAN_PMIX=/usr/lib/$(uname -m)-linux-gnu/pmix2/lib/libpmix.so
CASE_NAMES=()
declare -A CASE_COMMANDS

add_case() {
    CASE_NAMES+=("$1")
    CASE_COMMANDS[$1]=${*:2}
}

# ---- inside a case ----

fail() {
    echo "$*" >"$CASE/reason"
    exit 1
}

# Two nodes joined by a veth pair: node0 is the case's own namespace, node1 a nested one.
# Each has its own host name, /dev/shm and $TMPDIR.
make_nodes() {
    printf '127.0.0.1 localhost\n10.77.0.1 node0\n10.77.0.2 node1\n' >"$CASE/hosts"
    mount --bind "$CASE/hosts" /etc/hosts || return
    unshare --net --uts --mount sleep infinity &
    export NODE1_PID=$!
    until [[ $(readlink "/proc/$NODE1_PID/exe") == */sleep ]]; do sleep 0.02; done
    ip link add wire type veth peer name wire netns "$NODE1_PID" || return
    local n
    for n in 0 1; do
        "$HERE/on-node" "node$n" "hostname node$n && ip link set lo up &&
            ip addr add 10.77.0.$((n + 1))/24 dev wire && ip link set wire up &&
            mount -t tmpfs none /dev/shm && mount -t tmpfs none $TMPDIR" || return
    done
}

# build ompi4|ompi5 NAME: compiles programs/NAME.c, once per run, and sets PROGRAM.
build() {
    local compiler
    PROGRAM=$RUN/bin/$2-$1
    [[ -x $PROGRAM ]] && return
    case $1 in
        ompi4) compiler=/usr/bin/mpicc.openmpi ;;
        ompi5) compiler=$PEERS/ompi5/bin/mpicc ;;
    esac
    OMPI_CC=gcc "$compiler" -Wall -Wextra -Werror -o "$PROGRAM" "$HERE/programs/$2.c" || fail "cannot build $2 with $compiler (run make peers)"
}

# sides both|launcher|ranks: says who gets the candidate. The other side keeps its stock library.
sides() {
    LAUNCHER=stock RANKS=stock
    [[ $1 != ranks ]] && LAUNCHER=candidate
    [[ $1 != launcher ]] && RANKS=candidate
    LAUNCHER_PRELOAD='' RANK_PRELOAD=''
    [[ $LAUNCHER == candidate ]] && LAUNCHER_PRELOAD=$CANDIDATE
    [[ $RANKS == candidate ]] && RANK_PRELOAD=$CANDIDATE
    return 0
}

prepare() { # OPEN_MPI_MAJOR SIDE PROGRAM
    sides "$2"
    build "ompi$1" "$3"
}

# Runs a command, keeping its output in $CASE/out and $CASE/err and its exit status in STATUS.
capture() {
    "$@" >"$CASE/out" 2>"$CASE/err" <"${STDIN_FILE:-/dev/null}"
    STATUS=$?
}

mpirun4() {
    capture env LD_PRELOAD="$LAUNCHER_PRELOAD" /usr/bin/mpirun.openmpi --oversubscribe \
        --mca plm_rsh_agent "$HERE/on-node" -x LD_PRELOAD="$RANK_PRELOAD" "$@"
}

# PRRTE needs libpmix's private symbols, so a candidate under it has the stock library behind it.
mpirun5() {
    capture env LD_PRELOAD="${LAUNCHER_PRELOAD:+$LAUNCHER_PRELOAD $PEERS/ompi5/lib/libpmix.so.2}" \
        "$PEERS/ompi5/bin/mpirun" --oversubscribe --prtemca plm_ssh_agent "$HERE/on-node" \
        -x LD_PRELOAD="$RANK_PRELOAD" "$@"
}

# start_slurm [preload]: by default a candidate launcher is mounted over the file that Slurm
# opens. Debian's ranks would find that same file, so stock ones are pointed at a copy.
# shellcheck disable=SC2120 # the argument is optional
start_slurm() {
    local preload='' n
    if [[ ${1-} == preload ]]; then
        preload=$LAUNCHER_PRELOAD
    elif [[ $LAUNCHER == candidate ]]; then
        for n in node0 node1; do
            "$HERE/on-node" $n "mount --bind $CANDIDATE $DEBIAN_PMIX" || fail "cannot mount over $DEBIAN_PMIX"
        done
    fi
    export SLURM_CONF=$CASE/slurm/slurm.conf
    SLURMD_PRELOAD=$preload "$HERE/slurm-cluster" "$CASE/slurm" ||
        fail "Slurm did not start: $(grep -ahiE 'error.*pmix|fatal' "$CASE"/slurm/*.log | head -1)"
}

srun_pmix() {
    capture "${AS_USER[@]}" srun --mpi=pmix --overcommit \
        --export="ALL,LD_PRELOAD=$RANK_PRELOAD,LD_LIBRARY_PATH=$RUN/stock" "$@"
}

first_complaint() {
    cat "$CASE/err" "$CASE/out" | grep -aE '[[:alpha:]]' | head -2 | tr -s '\n\t ' ' ' | cut -c1-220
}

expect_status() {
    [[ " $* " == *" $STATUS "* ]] || fail "exit status $STATUS, wanted $*: $(first_complaint)"
}

expect_lines() {
    local line
    for line; do
        grep -aqxF -- "$line" "$CASE/out" || fail "missing output '$line': $(first_complaint)"
    done
}

# expect_ring NODE...: one argument per rank, naming the node it should be on.
expect_ring() {
    local size=$# rank=0 node
    for node; do
        expect_lines "ring $rank/$size node=$node local=$(printf '%s\n' "$@" | grep -cx "$node") sum=$((size * (size - 1) / 2)) left=$(((rank + size - 1) % size))"
        rank=$((rank + 1))
    done
}

# Ranks register their /dev/shm files with the PMIx server, which must remove them if ranks die.
expect_shm_empty() {
    local left
    left=$("$HERE/on-node" node0 ls /dev/shm; "$HERE/on-node" node1 ls /dev/shm)
    [[ -z $left ]] || fail "left in /dev/shm: ${left//$'\n'/ }"
}

# expect_users ROLE candidate|stock PROGRAM_PATTERN COUNT [beside]
# At least COUNT such processes loaded the wanted library and none touched another libpmix.
# With `beside` the stock library may be loaded too, but every PMIx call must bind to the wanted one.
expect_users() {
    local problem
    problem=$(awk -v role="$1" -v want="$2" -v pattern="^($3)\$" -v count="$4" -v beside="${5-}" \
        -v candidate="$CANDIDATE_ID" '
        $2 != role || $4 !~ pattern { next }
        { got = $5 == candidate ? "candidate" : "stock" }
        got == want && $1 == (beside ? "bind" : "load") && !seen[$3]++ { users++ }
        got != want && ($1 == "bind" || !beside) && !wrong { wrong = $4 " used the " got " library (" $6 ")" }
        END {
            if (wrong) print wrong
            else if (users < count) print users + 0 " of " count " " role " processes used the " want " library"
        }' "$WITNESS_LOG")
    [[ -z $problem ]] || fail "$problem"
}

# expect_libraries SERVER_PATTERN SERVERS RANKS [beside]: checks both sides against `sides`.
expect_libraries() {
    expect_users launcher "$LAUNCHER" "$1" "$2" "${4-}"
    expect_users rank "$RANKS" '.*-ompi[45]|python3.*' "$3"
    echo "launcher on $LAUNCHER, $3 ranks on $RANKS" >"$CASE/reason"
}

expect_mpirun_libraries() { # OPEN_MPI_MAJOR SERVERS RANKS
    case $1 in
        4) expect_libraries 'orterun|orted' "$2" "$3" ;;
        5) expect_libraries 'prte|prted' "$2" "$3" beside ;;
    esac
}

run_inside() {
    export TMPDIR=$CASE/tmp WITNESS_LOG=$CASE/witness
    mkdir "$TMPDIR" && install -m 666 /dev/null "$WITNESS_LOG" && cd "$CASE" || exit
    ulimit -c 0
    make_nodes || fail "cannot make the two test nodes"
    export LD_AUDIT=$RUN/bin/witness.so HWLOC_COMPONENTS=-gl,-opencl
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_mpi_yield_when_idle=1
    export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader,tcp OMPI_MCA_coll=^ucc OMPI_MCA_osc=^ucx,pt2pt
    export OMPI_MCA_btl_tcp_if_include=wire OMPI_MCA_oob_tcp_if_include=wire
    AS_USER=()
    ${CASE_COMMANDS[$1]}
}

# ---- outside ----

die() {
    echo "${0##*/}: $*" >&2
    exit 2
}

# Copies the libraries to where any user can read them, under the name that programs ask for.
stage() {
    RUN=$(mktemp -d /tmp/pmix-hosts.XXXXXX) || exit 2
    trap tidy EXIT
    trap 'exit 130' INT TERM
    chmod 755 "$RUN"
    CANDIDATE=$RUN/candidate/libpmix.so.2
    { install -D "$1" "$CANDIDATE" && install -D "$DEBIAN_PMIX" "$RUN/stock/libpmix.so.2" && mkdir "$RUN/bin" &&
        gcc -Wall -Wextra -Werror -O1 -shared -fPIC -o "$RUN/bin/witness.so" "$HERE/programs/witness.c"; } ||
        die "cannot prepare the run (run make peers)"
    CANDIDATE_ID=$(stat -c %d:%i "$CANDIDATE")
}

before_cases() { :; } # a runner may replace it

tidy() {
    [[ -n ${CASE_PID-} ]] && kill -ALRM "$CASE_PID" && wait "$CASE_PID" # makes timeout fire now
    if [[ -n ${HOSTS_KEEP-} ]]; then echo "logs kept in $RUN" >&2; else rm -rf "$RUN"; fi
}

run_case() {
    local limit=${HOSTS_TIMEOUT:-40} started=$SECONDS status reason
    CASE=$RUN/$1
    rm -rf "$CASE" && mkdir "$CASE"
    timeout --foreground --signal=KILL "$limit" env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME="$CASE" \
        PMIX_PEERS="$PEERS" RUN="$RUN" CASE="$CASE" CANDIDATE="$CANDIDATE" CANDIDATE_ID="$CANDIDATE_ID" \
        unshare --net --mount --uts --ipc --pid --fork --kill-child --mount-proc \
        bash "$RUNNER" --inside "$1" >"$CASE/log" 2>&1 </dev/null &
    CASE_PID=$!
    wait "$CASE_PID"
    status=$? CASE_PID=''
    reason=$(cat "$CASE/reason" 2>/dev/null)
    if [[ $status == 0 && -n $reason ]]; then
        echo "PASS $1: $reason ($((SECONDS - started)) s)"
        return
    fi
    [[ $status == 124 || $status == 137 ]] && reason="no result after $limit s: $(first_complaint 2>/dev/null)"
    echo "FAIL $1: ${reason:-$(tail -1 "$CASE/log")}"
    return 1
}

main() {
    case ${1-} in
        --inside) run_inside "$2"; exit ;;
        --list) printf '%s\n' "${CASE_NAMES[@]}"; exit ;;
        '' | -*) die "usage: ${0##*/} LIB [CASE...] | --list   (a CASE may be a quoted glob)" ;;
    esac
    [[ -f $1 ]] || die "no such library: $1"
    [[ $EUID == 0 ]] || die "needs root, to make namespaces and to run slurmd"
    local pattern name before chosen=() passed=0 failed=0
    (($# > 1)) || set -- "$1" '*'
    for pattern in "${@:2}"; do
        before=${#chosen[@]}
        for name in "${CASE_NAMES[@]}"; do
            # shellcheck disable=SC2053 # the pattern is a glob
            [[ $name == $pattern ]] && chosen+=("$name")
        done
        ((${#chosen[@]} > before)) || die "no such case: $pattern"
    done
    umask 022
    PEERS=$(readlink -m "$PEERS")
    stage "$1"
    before_cases
    for name in "${chosen[@]}"; do
        if run_case "$name"; then passed=$((passed + 1)); else failed=$((failed + 1)); fi
    done
    echo "$passed passed, $failed failed"
    ((failed == 0))
}
