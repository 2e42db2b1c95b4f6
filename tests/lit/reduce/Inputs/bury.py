"""usage: bury.py KERNEL COUNT SEED  Prints KERNEL inside about COUNT more ops.

Half of them feed its ranges and integer parameters, and half stand between its results and their
stores. The first give back what they take, and the others map values one to one, so a wrong
result stays wrong.
"""

import itertools
import random
import re
import sys
from pathlib import Path

SOURCE = re.compile(r"(\s*)(%\w+) = (tt\.make_range .*: )(.*)")
STORE = re.compile(r"(\s*tt\.store %[\w#]+, )(%[\w#]+)(.*: )(.*)")
numbers = itertools.count()


def pointee(pointers):
    return re.sub(r"!tt\.ptr<(\w+)>", r"\1", pointers)


def chain(rng, value, kind, count, is_identity):
    """The lines of about `count` ops that start from `value`, and the value that they end in."""
    lines = []

    def op(text):
        lines.append(f"    %b{(number := next(numbers))} = {text}")
        return f"%b{number}"

    def constant(number):
        spelt = f"{number:.4f}" if "f" in kind else str(number)
        return op(f"arith.constant {f'dense<{spelt}>' if 'tensor' in kind else spelt} : {kind}")

    while len(lines) < count:
        if "f" in kind:
            wide = re.sub(r"b?f\d+", "f64", kind)
            for factor in rng.choice([(2, 0.5), (-1, -1), (0.25, 4)]):
                value = op(f"arith.mulf {value}, {constant(factor)} : {kind}")
            value = op(f"arith.extf {value} : {kind} to {wide}")
            value = op(f"arith.truncf {value} : {wide} to {kind}")
        else:
            key = constant(rng.randrange(1, 99))
            do, undo = rng.choice([("addi", "subi"), ("xori", "xori"), ("subi", "addi")])
            value = op(f"arith.{do} {value}, {key} : {kind}")
            wide = re.sub(r"i32", "i64", kind)
            value = op(f"arith.extsi {value} : {kind} to {wide}")
            one = op(f"arith.extsi {constant(1)} : {kind} to {wide}")
            value = op(f"arith.muli {value}, {one} : {wide}")
            value = op(f"arith.trunci {value} : {wide} to {kind}")
            if is_identity:
                value = op(f"arith.{undo} {value}, {key} : {kind}")
    return lines, value


def bury(text, count, seed):
    rng = random.Random(seed)
    lines = text.splitlines()
    header = next(n for n, line in enumerate(lines) if "tt.func" in line)
    scalars = re.findall(r"(%\w+): i32", lines[header])
    feeds = len(scalars) + sum(bool(SOURCE.match(line)) for line in lines)
    stores = sum(bool(STORE.match(line)) for line in lines)
    feed = count // 2 // max(feeds, 1)
    use = (count - feed * feeds) // stores

    def ending_in(name, source, kind):
        more, last = chain(rng, source, kind, feed, True)
        return [line.replace(f"{last} =", f"{name} =") for line in more]

    buried = lines[: header + 1]
    for name in scalars:
        buried[header] = buried[header].replace(f"{name}:", f"{name}_given:")
        buried += ending_in(name, f"{name}_given", "i32")
    for line in lines[header + 1 :]:
        if source := SOURCE.match(line):
            buried.append(f"{source[1]}%made_{source[2][1:]} = {source[3]}{source[4]}")
            buried += ending_in(source[2], f"%made_{source[2][1:]}", source[4])
        elif store := STORE.match(line):
            more, last = chain(rng, store[2], pointee(store[4]), use, False)
            buried += [*more, f"{store[1]}{last}{store[3]}{store[4]}"]
        else:
            buried.append(line)
    return "\n".join(buried) + "\n"


if __name__ == "__main__":
    print(bury(Path(sys.argv[1]).read_text(), int(sys.argv[2]), int(sys.argv[3])), end="")
