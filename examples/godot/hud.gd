extends CanvasLayer
## The count of stars, and a reminder of the keys.


func _ready() -> void:
	var outline := PackedVector2Array()
	for corner in 10:
		outline.append(Vector2.UP.rotated(TAU * corner / 10) * (7.5 if corner % 2 else 15.0))
	($Icon as Polygon2D).polygon = outline


func show_count(count: int) -> void:
	($Count as Label).text = str(count)
