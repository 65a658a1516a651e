#!/bin/sh
# two-jobs.sh NONIUS, on the host alpha of two-hosts.sh. An analyzer on beta takes two jobs at once:
# `late` under Open MPI, whose rank 1 is on beta with a clock 100,000 s ahead, and `ring` under MPICH.
set -eu
nonius=$1

ip netns exec beta "$nonius" serve --listen 0.0.0.0 --dir served >greeting &
analyzer=$!
until [ -s greeting ]; do sleep 0.02; done

cat >../bin/measured <<END
#!/bin/sh
exec "$nonius" run -q --lossless --stream beta -o "\$1" sh -c 'until [ -e go ]; do sleep 0.05; done; exec "\$0"' "\$1"
END
chmod +x ../bin/measured

mpirun.openmpi --mca plm rsh --mca plm_rsh_agent ../bin/agent --mca btl self,tcp \
    --mca oob_tcp_if_include wire --mca btl_tcp_if_include wire \
    --host alpha -n 1 measured late : \
    --host beta -n 1 unshare --time --monotonic 100000 --fork measured late &
late=$!
mpirun.mpich -n 2 measured ring &
ring=$!

until [ "$(find served -name '*.nonius-part' | wc -l)" = 4 ]; do sleep 0.05; done
touch go
wait $late
wait $ring
kill $analyzer
wait $analyzer
