# Rewrites the output of `csmith --concise --no-argc` as a kernel for program.h.
#
# A kernel may not write global variables, so they become the members of one struct in the scheduler's memory, and each
# function takes a pointer to it. Constants that point to no variable stay at file scope. The rest is Csmith's text.

# Turns each variable into a member.
function with_members(text,    done, name) {
  while (match(text, /g_[0-9]+/)) {
    name = substr(text, RSTART, RLENGTH)
    done = done substr(text, 1, RSTART - 1) (name in is_member ? "G->" : "") name
    text = substr(text, RSTART + RLENGTH)
  }
  return done text
}

function is_constant(declarator) {
  sub(/.*\*/, "", declarator)
  return declarator ~ /const/ && declarator !~ /volatile/
}

BEGIN { print "#include \"csmith_kernel.h\"" }

/^(\/\/|#include|static long __undefined)/ || /^ *$/ { next }
/^#pragma/ { print; next }

/^(struct|union) [SU][0-9]+ \{/, /^\};/ {
  print ($0 ~ /\{/ ? "CX_SHARED(" : "") $0 ($0 ~ /^\};/ ? ")" : "")
  next
}

/^static [^(]*g_[0-9]+[][0-9]* = / {
  split($0, sides, " = ")
  sub(/;.*/, "", sides[2])
  if (is_constant(sides[1]) && with_members(sides[2]) == sides[2]) {
    print "CX_SHARED(" sides[1] " = " sides[2] ";)"
    next
  }
  match(sides[1], /g_[0-9]+/)
  name = substr(sides[1], RSTART, RLENGTH)
  is_member[name] = 1
  members = members substr(sides[1], length("static ")) ";\n"
  initialisers = initialisers "." name " = " with_members(sides[2]) ",\n"
  next
}

!in_functions {
  print "CX_SHARED(struct globals {\nuint32_t crc;\n" members "};"
  in_functions = 1
}

/^int main/ { print "static uint32_t checksum(struct globals *G)"; next }
/platform_main_begin|crc32_gentab|int print_hash_value|if \(print_hash_value\)/ { next }
/platform_main_end/ { print "return ~G->crc;"; next }

{
  if (sub(/transparent_crc\(/, "add_to_crc(\\&G->crc, ")) sub(/, ".*/, ");")
  gsub(/func_[0-9]+\(/, /^static/ ? "&struct globals *G, " : "&G, ")
  gsub(/G, (void)?\)/, "G)")
  print with_members($0)
}

END {
  print ")\nPROGRAM(1, sizeof(struct globals), {\nstruct globals *G = scratch;"
  print "memcpy(G, &(struct globals){.crc = ~0u,\n" initialisers "}, sizeof *G);\nvalues[0] = checksum(G);\n})"
}
