// The rule was read from the machine code that `ptxas` makes: a product is fused if all its uses
// are sums in its own basic block. Moves and negations may lie between. A sum of two products takes
// the first.
#include "emulator/ptx/Fusion.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"

namespace tilecheck::emulator::ptx {
namespace {

class Fuser {
public:
  explicit Fuser(Program &program)
      : program(program), lastWrites(program.registerWidths.size(), -1),
        isCarried(program.registerWidths.size()) {}

  void run() {
    std::vector<bool> startsBlock(program.instructions.size() + 1);
    for (auto [index, instruction] : llvm::enumerate(program.instructions))
      if (instruction.kind == Instruction::Kind::Branch)
        startsBlock[instruction.target] = startsBlock[index + 1] = true;
    std::vector<std::pair<uint32_t, Value>> leftOver;
    for (uint32_t index = 0; index < program.instructions.size(); ++index) {
      if (startsBlock[index]) {
        llvm::append_range(leftOver, std::exchange(values, Values()));
        blockStart = index;
      }
      follow(index);
    }
    for (auto [index, value] : leftOver)
      products[value.product].otherReads += isCarried[index] ? 1 : 0;
    for (uint32_t product : wanted)
      fuseIfAllFree(products[product]);
  }

private:
  struct Use {
    uint32_t sum = 0;
    unsigned side = 0;
    bool isNegated = false;
  };
  struct Product {
    uint32_t instruction = 0;
    llvm::SmallVector<Use, 1> uses;
    /// The reads of it, and of its copies, that are not among `uses`.
    int64_t otherReads = 0;
  };
  struct Value {
    uint32_t product = 0;
    bool isNegated = false;
  };
  using Values = llvm::DenseMap<uint32_t, Value>;

  std::span<Operation> operationsOf(uint32_t index) {
    const Instruction &instruction = program.instructions[index];
    return std::span(program.operations)
        .subspan(instruction.firstOperation, instruction.operationCount);
  }

  /// Whether the instruction is nothing but one of `opcodes`, for each element.
  bool is(uint32_t index, std::initializer_list<Opcode> opcodes) {
    std::span<Operation> operations = operationsOf(index);
    return !operations.empty() && llvm::all_of(operations, [&](const Operation &each) {
      return llvm::is_contained(opcodes, each.opcode) && !each.has(Rounded | Saturate) &&
             !each.guard && each.destination.index == operations[0].destination.index &&
             each.sources()[0].index == operations[0].sources()[0].index;
    });
  }

  std::optional<Value> valueOf(const Operand &operand) const {
    auto found = operand.isRegister() ? values.find(operand.index) : values.end();
    return found == values.end() ? std::nullopt : std::optional(found->second);
  }

  bool fits(uint32_t product, std::span<const Operation> sums) {
    std::span<const Operation> factors = operationsOf(product);
    return factors.size() == sums.size() && factors[0].type.scalar == sums[0].type.scalar &&
           factors[0].flags == sums[0].flags &&
           llvm::all_of(factors[0].sources(), [&](const Operand &factor) {
             return !factor.isRegister() || lastWrites[factor.index] < product;
           });
  }

  /// Whether moves or negations take the whole product, as it lies.
  bool passesOn(uint32_t product, std::span<const Operation> copies) {
    std::span<const Operation> factors = operationsOf(product);
    if (copies[0].opcode == Opcode::Negate)
      return copies.size() == factors.size() && copies[0].type.scalar == factors[0].type.scalar;
    return copies.size() == 1 && copies[0].type.width() == factors.size() * factors[0].type.width();
  }

  void noteRead(uint32_t index) {
    if (lastWrites[index] < blockStart)
      isCarried[index] = true;
    if (auto found = values.find(index); found != values.end())
      ++products[found->second.product].otherReads;
  }

  void follow(uint32_t index) {
    std::span<Operation> operations = operationsOf(index);
    const Instruction &instruction = program.instructions[index];
    for (uint32_t read : instruction.reads)
      noteRead(read);
    std::optional<Value> result;
    if (is(index, {Opcode::Multiply}) && operations[0].type.isFloat()) {
      result = Value{static_cast<uint32_t>(products.size())};
      products.push_back({index});
    } else if (is(index, {Opcode::Add, Opcode::Subtract})) {
      for (unsigned side : {0, 1})
        if (std::optional<Value> value = valueOf(operations[0].sources()[side]);
            value && fits(products[value->product].instruction, operations)) {
          products[value->product].uses.push_back({index, side, value->isNegated});
          products[value->product].otherReads -= operations.size();
          wanted.push_back(value->product);
        }
    } else if (is(index, {Opcode::Move, Opcode::Negate})) {
      result = valueOf(operations[0].sources()[0]);
      if (result && !passesOn(products[result->product].instruction, operations))
        result.reset();
      if (result) {
        result->isNegated ^= operations[0].opcode == Opcode::Negate;
        products[result->product].otherReads -= operations.size();
      }
    }
    for (uint32_t written : instruction.writes) {
      if (instruction.guard)
        noteRead(written);
      lastWrites[written] = index;
      values.erase(written);
    }
    if (result)
      values[operations[0].destination.index] = *result;
  }

  void fuseIfAllFree(const Product &product) {
    auto isFree = [&](const Use &use) { return is(use.sum, {Opcode::Add, Opcode::Subtract}); };
    bool isAddedToItself =
        std::ranges::adjacent_find(product.uses, {}, &Use::sum) != product.uses.end();
    if (product.otherReads != 0 || isAddedToItself || !llvm::all_of(product.uses, isFree))
      return;
    for (const Use &use : product.uses)
      for (auto [sum, factors] :
           llvm::zip(operationsOf(use.sum), operationsOf(product.instruction))) {
        uint64_t sign = uint64_t{1} << (sum.type.width() - 1);
        bool subtracts = sum.opcode == Opcode::Subtract;
        sum.sourceStorage = {factors.sources()[0], factors.sources()[1],
                             sum.sources()[1 - use.side]};
        sum.sourceStorage[0].constant ^= use.isNegated != (subtracts && use.side == 1) ? sign : 0;
        sum.sourceStorage[2].constant ^= subtracts && use.side == 0 ? sign : 0;
        sum.sourceCount = 3;
        sum.opcode = Opcode::Multiply;
      }
  }

  Program &program;
  /// For each register: the last instruction so far that writes it, and whether some basic block
  /// takes it from another.
  std::vector<int64_t> lastWrites;
  std::vector<bool> isCarried;
  int64_t blockStart = 0;
  std::vector<Product> products;
  /// The products, in the order in which sums name them.
  std::vector<uint32_t> wanted;
  /// The registers that hold a product of the basic block in hand.
  Values values;
};

} // namespace

void fuseProducts(Program &program) { Fuser(program).run(); }

} // namespace tilecheck::emulator::ptx
