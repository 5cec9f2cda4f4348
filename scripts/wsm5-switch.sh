# shellcheck shell=sh
# What wsm5-wrf and wsm5-mpas share: their arguments, the installed library, and reversible edits of a model's source.
# They source this file from their own directory, after setting $program, $model, $usage and perhaps $article.
#
# An edit that is already in place leaves its file untouched, since models decide what to compile by modification times.
: "${program:?}" "${model:?}" "${usage:?}"

prefix=$(dirname "$(dirname "$(readlink -f "$0")")")
# shellcheck disable=SC2034
sources=$prefix/share/wsm5

fail() {
    printf '%s: %s\n' "$program" "$1" >&2
    exit 2
}

## Arguments

# Sets $action, $tree, $shared, $cmake and $rates. Only a program whose usage names --rates takes that option.
# shellcheck disable=SC2034
parse_arguments() {
    action='' tree='' rates='' shared=false cmake=false
    while [ $# -gt 0 ]; do
        case $1:$usage in
        --rates*:*--rates*) ;;
        --rates*) fail_usage "unexpected argument $1" ;;
        esac
        case $action:${tree:+tree}:$1 in
        *:*:-h | *:*:--help) echo "$usage" && exit ;;
        ::switch | ::undo) action=$1 ;;
        switch:*:--shared) shared=true ;;
        switch:*:--cmake) cmake=true ;;
        switch:*:--rates=?*) rates=${rates:+$rates,}${1#*=} ;;
        switch:*:--rates)
            [ -n "${2-}" ] || fail "--rates needs names, as in praut,pcond,heating, or all"
            rates=${rates:+$rates,}$2
            shift
            ;;
        switch::[!-]* | undo::[!-]*) tree=$1 ;;
        *) fail_usage "unexpected argument $1" ;;
        esac
        shift
    done
    [ -n "$tree" ] || fail_usage "name an action and $model's directory"
}

fail_usage() {
    fail "$1
$usage"
}

# enter_tree FILE...: goes to the model's directory, which must have these files.
enter_tree() {
    [ -d "$tree" ] || fail "$tree is not a directory"
    CDPATH='' cd "$tree" || exit
    require "$@"
}

require() {
    for file; do
        [ -f "$file" ] || fail "$tree is not ${article:-a} $model tree: it has no $file"
    done
}

## The installed library

# Prints the linker's arguments, for make or CMake.
link_flags() {
    [ -f "$prefix/lib/pkgconfig/wsm5.pc" ] || fail "no library under $prefix: run the $program that make install puts in PREFIX/bin"
    case $prefix in
    *[\"\'\`\$\#\\\;\&\|\(\)\<\>\*\?,]*) fail "$model's build cannot name $prefix: move it to a path with no punctuation" ;;
    esac
    libdir=$(echo "$prefix/lib" | sed 's/ /\\ /g')
    if $shared; then
        # CMake quotes the path of a library but not a flag, so there a space needs a second level of escapes.
        ! $cmake || libdir=$(printf '%s\n' "$libdir" | sed 's/\\/\\\\\\/g')
        printf '%s\n' "-L$libdir -Wl,-rpath,$libdir -lwsm5"
    else
        printf '%s\n' "$libdir/libwsm5.a $(sed -n 's/^system_libs=//p' "$prefix/lib/pkgconfig/wsm5.pc")"
    fi
}

## Settings: a marked block at the end of a build file, so that the user's own edits outlive an undo

begin="# Begin $program"
end="# End $program"

has_settings() {
    grep -qsx "$begin" "$1"
}

# Prints the lines inside a file's block.
read_settings() {
    ! has_settings "$1" || sed "1,/^$begin\$/d; /^$end\$/,\$d" "$1"
}

remove_settings() {
    ! has_settings "$1" || sed -z -i --follow-symlinks "s/\n$begin\n.*\n$end\n//" "$1"
}

# write_settings FILE TEXT
write_settings() {
    [ "$(read_settings "$1")" != "$2" ] || return 0
    remove_settings "$1"
    printf '\n%s\n%s\n%s\n' "$begin" "$2" "$end" >>"$1"
}

## Replaced sources: the original waits beside the replacement

stamp="! Written by $program. The original is beside this file, with the ending .stock."

is_replaced() {
    [ -f "$1" ] && [ "$(head -n 1 "$1")" = "$stamp" ]
}

# replace FILE TEXT
replace() {
    is_replaced "$1" || mv "$1" "$1.stock"
    printf '%s\n%s\n' "$stamp" "$2" | cmp -s - "$1" || printf '%s\n%s\n' "$stamp" "$2" >"$1"
}

# restore FILE...: restores all of the files or, if an original is missing, none.
restore() {
    for file; do
        ! is_replaced "$file" || [ -f "$file.stock" ] ||
            fail "$tree/$file.stock is missing: restore $file from $model's source, then undo again"
    done
    for file; do
        if is_replaced "$file"; then
            mv "$file.stock" "$file"
            # The object file is the library's, and must look older than the source.
            touch "$file"
        else
            rm -f "$file.stock"
        fi
    done
}

# is_known FILE SUMS: whether the SHA-256 of the file's original begins with one of these sums of 16 digits.
is_known() {
    original=$1
    ! is_replaced "$1" || original=$1.stock
    echo "$2" | grep -qw "$(sha256sum <"$original" | cut -c 1-16)"
}

## Changed lines of Fortran: the original stays, as a comment

disabled="! Disabled by $program:"
added=" ! Added by $program"

# disable_lines FILE PATTERN [LINE...]: comments out the lines that begin with PATTERN, in either case, and puts the
# new lines after each.
disable_lines() (
    file=$1 pattern="^ *$2.*" new=''
    shift 2
    for line; do
        new="$new\\n$line$added"
    done
    ! grep -qis "$pattern" "$file" || sed -i --follow-symlinks "s/$pattern/$disabled&$new/I" "$file"
)

# add_line FILE PATTERN LINE: puts LINE before the line that begins with PATTERN.
add_line() {
    grep -qxF "$3$added" "$1" || sed -i --follow-symlinks "s/^ *$2/$3$added\n&/I" "$1"
}

restore_lines() {
    ! grep -qs -e "^$disabled" -e "$added\$" "$1" || sed -i --follow-symlinks "/$added\$/d; s/^$disabled//" "$1"
}
