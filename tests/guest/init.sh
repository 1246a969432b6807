#!/bin/busybox sh
# shellcheck shell=sh
# A guest's first process: runs /job in /tmp/out, then sends that directory over the console.
/bin/busybox --install -s /bin
export PATH=/bin
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t devtmpfs dev /dev
mount -t cgroup2 cgroup /sys/fs/cgroup
mkdir -m 777 /tmp/out
chmod 755 /
chmod 1777 /tmp
cd /tmp/out || exit

echo GUEST-BEGIN
sh /job </dev/null 2>&1 | cat
echo "GUEST-FILES"
tar -czf - . | base64
echo "GUEST-EXIT $(cat /tmp/status)"
poweroff -f
