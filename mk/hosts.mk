# Unmodified Slurm, Open MPI and python3-pmix on private nodes. CASES selects by quoted glob.

.PHONY: peers check-hosts check-output check-mpi check-installed
peers:
	ctests/hosts/install

check-hosts check-output check-mpi check-installed: check-%: $(LIB)
	set -f; ctests/hosts/run-$* $(LIB) $(CASES)

CHECK_PEERS += check-hosts check-output check-mpi check-installed
