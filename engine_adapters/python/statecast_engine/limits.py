"""The limits of world programs. docs/limits.md lists them."""

PROGRAM_BYTES = 2**20
NODES = 200_000  # Values in a program, with each alias counted in full.
NESTING = 32
FORMULA_LENGTH = 2_000
NAME_LENGTH = 64
TYPES = 256
ATTRIBUTES = 256  # Different names, over all types.
PARTS = 64  # Of one type.
BONES = 128  # That a skeleton declares.
DRIVEN = 256  # Entities that motion models drive.
ENTITIES = 250_000
PAIRS = 8_000_000  # That one search or one broad phase may look at.
WORK = 400_000_000  # Values that the rules of one tick may compute.
RUNS = 20_000  # Times that rules and actions may start in one tick.
EVENT_ROUNDS = 64  # Events that cause events, in one tick.
ACTION_DEPTH = 16  # Actions that call actions.
SAVE_BYTES = 2**30
