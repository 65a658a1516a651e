#!/bin/sh
# two-hosts.sh COMMAND...: runs the command on the host alpha, from which ../bin/agent runs one
# command on beta, as rsh would. Start it in mount, network and PID namespaces of its own.
set -eu
PATH=$PATH:/usr/sbin:/sbin

mount -t tmpfs tmpfs /run
printf '127.0.0.1 localhost\n192.0.2.1 alpha\n192.0.2.2 beta\n' >/run/hosts
mount --bind /run/hosts /etc/hosts
ip netns add alpha
ip netns add beta
ip link add wire netns alpha type veth peer name wire netns beta
ip -n alpha address add 192.0.2.1/24 dev wire
ip -n beta address add 192.0.2.2/24 dev wire
for host in alpha beta; do
    ip -n $host link set lo up
    ip -n $host link set wire up
done
for host in alpha beta; do
    until ip -n $host link show wire | grep -q 'state UP'; do sleep 0.05; done
done

on() {
    # shellcheck disable=SC2016
    ip netns exec "$1" unshare -ui sh -c 'hostname "$0" && exec "$@"' "$@"
}

# What it starts is no descendant of the launcher, and lives in another time zone.
mkfifo /run/asked /run/answered
(
    TZ=JST-9 on beta sh /run/asked </dev/null
    echo >/run/answered
) &
cat >../bin/agent <<'END'
#!/bin/sh
shift
echo "$*" >/run/asked
read -r _ </run/answered
END
chmod +x ../bin/agent

on alpha "$@"
