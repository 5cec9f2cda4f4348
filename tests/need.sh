#!/bin/sh
# scripts/need waits for apt's locks and for nothing else. A stand-in plays apt-get.
set -eux
need=$(realpath "$(dirname "$0")/../scripts/need")
cd "$(mktemp -d)"
trap 'rm -rf "$PWD"' EXIT
for tool in cat env grep id seq; do ln -s "$(command -v $tool)" .; done
printf '#!/bin/sh\n' > ./sleep
printf '#!/bin/sh\nexec "$@"\n' > sudo
cat > apt-get << 'END'
#!/bin/sh
echo "$2" >> calls
[ "$(grep -c "$2" calls)" -gt 2 ] || { echo "E: $COMPLAINT" >&2; exit 100; }
END
chmod +x sleep sudo apt-get

COMPLAINT='Could not get lock /var/lib/apt/lists/lock. It is held by process 7' PATH=$PWD "$need" valgrind
test "$(xargs < calls)" = 'update update update install install install'

rm calls
if COMPLAINT='Unable to locate package' PATH=$PWD "$need" valgrind 2> said; then false; fi
test "$(xargs < calls)" = 'update install'
grep 'Unable to locate package' said
