extends RefCounted
## Render layers that the add-on keeps for itself. A game's own are the first twenty.

## Parts that a capture isolates, and what lights them.
const STAGE := 1 << 28
## The quad that turns depth into colour.
const DEPTH := 1 << 29
## Whatever must go on being looked at while the 3D picture is off.
const WATCHED := 1 << 30
const RESERVED := STAGE | DEPTH | WATCHED
