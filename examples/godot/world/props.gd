extends RefCounted
## The meshes of everything that stands on the island or floats round it. They face +Z.

const Sculpt := preload("res://sculpt.gd")

const HUB := Vector3(0, 3.35, 1.2)  # Where the windmill holds its sails.

const WOOD := Color("9a6842")
const DARK_WOOD := Color("6b4631")
const PLASTER := Color("fff3dc")
const SHADED_PLASTER := Color("e2c9a6")
const STONE := Color("a9a9b3")
const GLASS := Color("5aa9d6")
const FACING := Vector3(PI / 2, 0, 0)  # Turns a cone's axis to +Z.


static func leafy_tree(label: String, top: Color, under: Color) -> ArrayMesh:
	var s := Sculpt.new()
	s.cone(Vector3(0, 0.7, 0), Vector3(0.5, 1.9, 0.5), 0.5, WOOD, DARK_WOOD)
	s.ball(Vector3(0, 2.55, 0), Vector3(1.1, 1.0, 1.1), top, under)
	for lobe in 4:
		var at := Vector3(0.75, 1.9 + 0.2 * (lobe % 2), 0).rotated(Vector3.UP, lobe * 1.6)
		s.ball(at, Vector3(0.75, 0.62, 0.75), top.lerp(under, 0.15), under)
	return s.finish(label)


static func pine() -> ArrayMesh:
	var s := Sculpt.new()
	s.cone(Vector3(0, 0.3, 0), Vector3(0.4, 1.1, 0.4), 0.8, WOOD, DARK_WOOD)
	for tier in 4:
		var width := 2.2 - 0.43 * tier
		var size := Vector3(width, 1.2, width)
		var taper := 0.3 - 0.1 * tier
		s.cone(Vector3(0, 1.3 + 0.7 * tier, 0), size, taper, Color("1f7058"), Color("4cae72"))
	return s.finish("pine")


static func bush() -> ArrayMesh:
	var s := Sculpt.new()
	var leaf := Color("6cc257")
	var shade := Color("2b7d4c")
	s.ball(Vector3(0, 0.25, 0), Vector3(0.5, 0.45, 0.5), leaf, shade)
	s.ball(Vector3(0.45, 0.15, 0.1), Vector3.ONE * 0.33, leaf, shade)
	s.ball(Vector3(-0.42, 0.15, -0.1), Vector3.ONE * 0.36, leaf, shade)
	for berry in 7:
		var out := Basis.from_euler(Vector3(-0.3 - 0.35 * (berry % 3), berry * 2.4, 0)).z
		s.ball(Vector3(0, 0.25, 0) + out * 0.47, Vector3.ONE * 0.06, Color("ff6b7a"))
	return s.finish("bush")


static func rock() -> ArrayMesh:
	var s := Sculpt.new()
	for side in 7:
		var low := _rock_corner(side, 0.62, -0.15)
		var next_low := _rock_corner(side + 1, 0.62, -0.15)
		var high := _rock_corner(side + 0.5, 0.45, 0.38)
		var next_high := _rock_corner(side + 1.5, 0.45, 0.38)
		s.facet(low, high, next_low, STONE)
		s.facet(next_low, high, next_high, STONE.lightened(0.1))
		s.facet(high, Vector3(0.05, 0.56, 0), next_high, STONE.lightened(0.25))
		s.facet(low, next_low, Vector3(0, -0.2, 0), STONE)
	return s.finish("rock")


static func mushroom() -> ArrayMesh:
	var s := Sculpt.new()
	var cap := Vector3(0, 0.42, 0)
	var radii := Vector3(0.32, 0.18, 0.32)
	s.cone(Vector3(0, 0.15, 0), Vector3(0.24, 0.44, 0.24), 0.7, PLASTER, SHADED_PLASTER)
	s.ball(cap, radii, Color("f5554a"), Color("c93640"))
	for spot in 8:
		var out := Basis.from_euler(Vector3(-0.45 - 0.55 * (spot % 2), spot * TAU / 8, 0)).z
		s.ball(cap + out * radii * 0.9, Vector3(0.06, 0.045, 0.06), Color.WHITE)
	return s.finish("mushroom")


static func flowers() -> ArrayMesh:
	var s := Sculpt.new()
	var petals: Array[Color] = [Color("ffffff"), Color("ffa6cb"), Color("c3b0ff")]
	s.ball(Vector3.ZERO, Vector3(0.26, 0.13, 0.26), Color("58ad4c"), Color("3c8f48"))
	for flower in 3:
		s.frame = Transform3D(Basis.from_euler(Vector3(0.55, flower * TAU / 3, 0)))
		var head := Vector3(0, 0.3 + 0.05 * flower, 0)
		s.cone(head / 2, Vector3(0.045, head.y, 0.045), 1.0, Color("4c9f49"))
		s.ball(head + Vector3.UP * 0.02, Vector3(0.05, 0.04, 0.05), Color("ffc933"))
		for petal in 5:
			var out := Vector3(0.085, 0, 0).rotated(Vector3.UP, petal * TAU / 5)
			s.ball(head + out, Vector3(0.058, 0.028, 0.058), petals[flower])
	return s.finish("flowers")


static func fence() -> ArrayMesh:
	var s := Sculpt.new()
	for x: float in [-0.55, 0.0, 0.55]:
		s.box(Vector3(x, 0.2, 0), Vector3(0.16, 0.8, 0.08), PLASTER, SHADED_PLASTER)
		s.gable(Vector3(x, 0.66, 0), Vector3(0.16, 0.12, 0.08), PLASTER)
	for y: float in [0.2, 0.45]:
		s.box(Vector3(0, y, -0.06), Vector3(1.6, 0.1, 0.06), SHADED_PLASTER)
	return s.finish("fence")


static func cottage() -> ArrayMesh:
	var s := Sculpt.new()
	s.box(Vector3(0, 0.05, 0), Vector3(2.75, 0.4, 2.55), STONE)
	s.box(Vector3(0, 0.95, 0), Vector3(2.6, 1.5, 2.4), PLASTER, SHADED_PLASTER)
	s.gable(Vector3(0, 2.28, 0), Vector3(2.6, 1.16, 2.4), PLASTER)
	s.box(Vector3(0, 1.68, 0), Vector3(2.64, 0.12, 2.46), WOOD)
	for side: float in [-1.0, 1.0]:
		for row in 4:
			var tiles := Color("e8654f").lerp(Color("c94a45"), row % 2 * 0.6)
			var at := Vector3(side * (0.2 + 0.39 * row), 2.8 - 0.35 * row, 0)
			s.box(at, Vector3(0.62, 0.13, 2.9), tiles, tiles, Vector3(0, 0, side * -0.62))
		for z: float in [-1.18, 1.18]:
			s.box(Vector3(side * 1.28, 0.95, z), Vector3(0.14, 1.5, 0.14), WOOD)
	s.box(Vector3(0, 2.98, 0), Vector3(0.2, 0.14, 3.0), Color("b8403f"))
	s.box(Vector3(0.7, 2.8, -0.6), Vector3(0.4, 1.1, 0.4), STONE.lightened(0.2), STONE)
	s.box(Vector3(0.7, 3.35, -0.6), Vector3(0.52, 0.12, 0.52), STONE)
	_door(s, Vector3(-0.5, 0.25, 1.2))
	_porthole(s, Vector3(0, 2.15, 1.2))
	_window(s, Vector3(0.6, 1.05, 1.2))
	for wall in range(1, 4):
		s.frame = Transform3D(Basis(Vector3.UP, wall * PI / 2))
		_window(s, Vector3(0, 1.05, 1.3 if wall % 2 else 1.2))
	return s.finish("cottage")


static func windmill() -> ArrayMesh:
	var s := Sculpt.new()
	s.cone(Vector3(0, 0.0, 0), Vector3(2.45, 0.8, 2.45), 0.94, STONE.lightened(0.15), STONE)
	s.cone(Vector3(0, 1.8, 0), Vector3(2.2, 2.8, 2.2), 0.68, PLASTER, SHADED_PLASTER)
	s.cone(Vector3(0, 3.15, 0), Vector3(1.7, 0.3, 1.7), 1.0, WOOD, DARK_WOOD)
	s.cone(Vector3(0, 3.9, 0), Vector3(2.05, 1.25, 2.05), 0.05, Color("5d9be0"), Color("3c68b8"))
	s.ball(Vector3(0, 4.55, 0), Vector3.ONE * 0.13, Color("ffc933"))
	s.cone(HUB + Vector3.FORWARD * 0.3, Vector3(0.22, 0.6, 0.22), 1.0, DARK_WOOD, DARK_WOOD, FACING)
	_door(s, Vector3(0, 0.3, 1.06))
	for side in 3:
		s.frame = Transform3D(Basis(Vector3.UP, side * TAU / 3))
		_porthole(s, Vector3(0, 2.15, 0.88))
	return s.finish("windmill")


static func sails() -> ArrayMesh:
	var s := Sculpt.new()
	s.ball(Vector3.ZERO, Vector3(0.22, 0.22, 0.18), Color("e8654f"))
	for sail in 4:
		s.frame = Transform3D(Basis(Vector3.BACK, sail * PI / 2))
		s.box(Vector3(0, 1.05, 0), Vector3(0.12, 2.1, 0.1), WOOD)
		for stripe in 5:
			var cloth := Color("f2786a") if stripe % 2 else Color("fffaf0")
			s.box(Vector3(0.34, 0.7 + 0.3 * stripe, 0), Vector3(0.58, 0.3, 0.06), cloth)
	return s.finish("sails")


static func cloud() -> ArrayMesh:
	var s := Sculpt.new()
	var puffs: Array[Vector4] = [  # Centre and radius.
		Vector4(0, 0.35, 0, 1.3),
		Vector4(1.4, 0.05, 0.2, 0.95),
		Vector4(-1.35, 0.1, -0.1, 1.0),
		Vector4(2.3, -0.15, 0, 0.6),
		Vector4(-2.3, -0.15, 0.1, 0.6),
		Vector4(0.3, -0.05, 0.9, 0.8),
	]
	for puff in puffs:
		var at := Vector3(puff.x, puff.y, puff.z)
		s.ball(at, Vector3(1, 0.8, 1) * puff.w, Color("c4c4c4"), Color("b4bccb"))
	return _glowing(s.finish("cloud"), Color("adb0b8"))


static func star() -> ArrayMesh:
	var s := Sculpt.new()
	for corner in 10:
		var a := _star_corner(corner)
		var b := _star_corner(corner + 1)
		var gold := Color("ffd23a") if corner % 2 else Color("f2a81d")
		s.facet(a, Vector3(0, 0, 0.13), b, gold)
		s.facet(b, Vector3(0, 0, -0.13), a, gold)
	return _glowing(s.finish("star"), Color("8f6a10"))


static func _glowing(mesh: ArrayMesh, glow: Color) -> ArrayMesh:
	var material := Sculpt.paint.duplicate() as StandardMaterial3D
	material.emission_enabled = true
	material.emission = glow
	mesh.surface_set_material(0, material)
	return mesh


static func _star_corner(corner: int) -> Vector3:
	return Vector3(0, 0.17 if corner % 2 else 0.33, 0).rotated(Vector3.BACK, corner * TAU / 10)


static func _rock_corner(side: float, radius: float, y: float) -> Vector3:
	var angle := side * TAU / 7
	var lump := 1.0 + 0.16 * sin(3.0 * angle + y * 5.0)
	return Vector3(sin(angle) * radius, y, cos(angle) * radius * 0.8) * lump


static func _door(s: Sculpt, sill: Vector3) -> void:
	var teal := Color("2fa5a0")
	s.box(sill + Vector3(0, 0.4, 0), Vector3(0.66, 0.8, 0.2), teal)
	s.cone(sill + Vector3(0, 0.8, 0), Vector3(0.66, 0.19, 0.66), 1.0, teal, teal, FACING)
	s.ball(sill + Vector3(0.2, 0.5, 0.12), Vector3.ONE * 0.05, Color("ffc933"))


static func _porthole(s: Sculpt, at: Vector3) -> void:
	s.cone(at, Vector3(0.54, 0.12, 0.54), 1.0, WOOD, WOOD, FACING)
	s.ball(at + Vector3.BACK * 0.05, Vector3(0.19, 0.19, 0.04), GLASS.lightened(0.5), GLASS)


static func _window(s: Sculpt, at: Vector3) -> void:
	s.box(at, Vector3(0.66, 0.66, 0.08), WOOD)
	for pane in 4:
		var offset := Vector3(0.14, 0.14, 0).rotated(Vector3.BACK, pane * PI / 2)
		s.box(at + offset, Vector3(0.21, 0.21, 0.1), GLASS.lightened(0.4), GLASS)
	s.box(at + Vector3(0, -0.42, 0.08), Vector3(0.8, 0.16, 0.2), DARK_WOOD)
	for bloom in 4:
		var petal := Color("ff8fb8") if bloom % 2 else Color("ffd95a")
		s.ball(at + Vector3(0.19 * bloom - 0.285, -0.31, 0.11), Vector3.ONE * 0.085, petal)
