extends RefCounted
## Render layers that the add-on keeps for itself. A game's own are the first twenty.

const GAME := 0xFFFFF
## Each view has a layer for what is drawn natively over its frames, which limits their number.
const MOST_VIEWS := 8
## Parts that a capture isolates, and what lights them.
const STAGE := 1 << 28
## The quad that turns depth into colour.
const DEPTH := 1 << 29
## Whatever must go on being looked at while the 3D picture is off.
const WATCHED := 1 << 30
const RESERVED := 0x7FFFFFFF & ~GAME


static func of_view(id: int) -> int:
	return 1 << (20 + id)
