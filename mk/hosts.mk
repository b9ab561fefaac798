# Unmodified Slurm, Open MPI and python3-pmix on private nodes. CASES selects by quoted glob.

.PHONY: peers check-hosts check-output check-mpi check-installed
peers:
	ctests/hosts/install

check-hosts check-output check-mpi check-installed: check-%: $(LIB)
	set -f; ctests/hosts/run-$* $(LIB) $(CASES)

# The clone would build the release library, so any other is handed to it.
check-installed: export PREBUILT = $(if $(filter target/release/libpmix.so.2,$(LIB)),,1)

CHECK_PEERS += check-hosts check-output check-mpi check-installed
