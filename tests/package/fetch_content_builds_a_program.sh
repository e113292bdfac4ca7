#!/bin/sh
# A CMake project fetches cexec from a git URL, and gets the library, cexec-cc and nothing else.
# shellcheck source=tests/package/common.sh
. "$SOURCE/tests/package/common.sh"

command -v git >/dev/null || skip "there is no git"
export GIT_CONFIG_GLOBAL=/dev/null
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE
git init -q repository
for part in CMakeLists.txt apps cmake examples include src tests tools; do cp -R "$SOURCE/$part" repository; done
git -C repository add .
git -C repository -c user.name=test -c user.email=test@localhost commit -qm release
git -C repository tag release

# A build type with no flags is the quickest.
copy_user
configure_user -DREPOSITORY="file://$scratch/repository" -DCMAKE_BUILD_TYPE=None -DCMAKE_EXPORT_COMPILE_COMMANDS=ON ||
  fail "$(cat configured)"
build_user
check_user user-build/own_header
check_launched user-build/whole_file

ours=user-build/_deps/cexec-build
if grep '"command".*own_header\.c' user-build/compile_commands.json | grep -e ' -[WDOf]\| -std'; then
  fail "the user's file gets flags of ours"
fi
if grep '^CMAKE_CUDA\|^CMAKE_CXX_COMPILER:\|^MPI_\|^CPACK' user-build/CMakeCache.txt; then fail "the user's cache has settings of ours"; fi
for unwanted in tests examples apps src/libcexec.a; do
  [ ! -e "$ours/$unwanted" ] || fail "the user's build has our $unwanted"
done

"$CMAKE" --install user-build --prefix prefix >/dev/null
[ -e "prefix/$LIBDIR/libcexec.so.${VERSION%%.*}" ] || fail "the user's installation lacks the library"
