extends RefCounted
## Unpacks the parts that follow a `Frame`. Each function returns nothing for a bad part.

const _JPEG := 1
const _FLOAT32 := 1
const _ZSTD_FLOAT16 := 3


static func has_depth(frame: Dictionary) -> bool:
	return frame.get("depth", 0) in [_FLOAT32, _ZSTD_FLOAT16]


## RGB8.
static func color_of(frame: Dictionary, part: PackedByteArray, size: Vector2i) -> PackedByteArray:
	if frame.get("color", 0) != _JPEG:
		return part if part.size() == 3 * size.x * size.y else PackedByteArray()
	var image := Image.new()
	if part.is_empty() or image.load_jpg_from_buffer(part) != OK or image.get_size() != size:
		return PackedByteArray()
	image.convert(Image.FORMAT_RGB8)
	return image.get_data()


## Float32 metres.
static func depth_of(frame: Dictionary, part: PackedByteArray, size: Vector2i) -> PackedByteArray:
	if frame.get("depth", 0) == _FLOAT32 or part.is_empty():
		return part if part.size() == 4 * size.x * size.y else PackedByteArray()
	var halves := part.decompress(2 * size.x * size.y, FileAccess.COMPRESSION_ZSTD)
	if halves.size() != 2 * size.x * size.y:
		return PackedByteArray()
	var image := Image.create_from_data(size.x, size.y, false, Image.FORMAT_RH, halves)
	image.convert(Image.FORMAT_RF)
	return image.get_data()
