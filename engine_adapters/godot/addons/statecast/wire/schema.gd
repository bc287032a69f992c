@tool
extends RefCounted
## The messages of wire.proto as data: for each field number, its name, its type and its label.
##
## A type is a scalar's name or a message's. A label is left out for a plain field.

enum { PLAIN, REPEATED, ONEOF }

const MESSAGES := {
	"ClientMessage":
	{
		1: ["hello", "Hello", ONEOF],
		2: ["proof", "Proof", ONEOF],
		3: ["update", "Update", ONEOF],
		4: ["captured", "Captured", ONEOF],
		5: ["done", "Done", ONEOF],
		6: ["goodbye", "Goodbye", ONEOF],
	},
	"ServiceMessage":
	{
		1: ["challenge", "Challenge", ONEOF],
		2: ["welcome", "Welcome", ONEOF],
		3: ["frame", "Frame", ONEOF],
		4: ["resync", "Resync", ONEOF],
		5: ["command", "Command", ONEOF],
		6: ["error", "Error", ONEOF],
	},
	"Hello":
	{
		1: ["protocol", "uint32"],
		2: ["adapter", "string"],
		3: ["features", "string", REPEATED],
		4: ["actions", "string", REPEATED],
	},
	"Challenge": {1: ["nonce", "bytes"]},
	"Proof": {1: ["mac", "bytes"]},
	"Welcome":
	{
		1: ["protocol", "uint32"],
		2: ["features", "string", REPEATED],
		3: ["renderers", "string", REPEATED],
		4: ["looks", "string", REPEATED],
		5: ["capture_interval", "float"],
	},
	"Goodbye": {},
	"Resync": {},
	"Error":
	{
		1: ["message", "string"],
		2: ["fatal", "bool"],
		3: ["tick", "uint64"],
		4: ["command", "uint64"],
		5: ["recording", "bool"],
	},
	"Update":
	{
		1: ["tick", "uint64"],
		2: ["time", "double"],
		3: ["full", "bool"],
		4: ["kinds", "Kind", REPEATED],
		5: ["despawns", "uint32", REPEATED],
		6: ["spawns", "Entity", REPEATED],
		7: ["changes", "EntityChange", REPEATED],
		8: ["poses", "Poses"],
		9: ["environment", "Environment"],
		10: ["events", "Event", REPEATED],
		11: ["input", "Input"],
		12: ["views", "View", REPEATED],
		13: ["settings", "Settings"],
	},
	"Kind":
	{
		1: ["id", "uint32"],
		2: ["key", "string"],
		3: ["color", "float", REPEATED],
		4: ["shadowless", "bool"],
		5: ["proxy", "Proxy"],
		6: ["label", "string"],
		7: ["fade", "Fade"],
		8: ["revision", "string"],
		9: ["skin", "Skin"],
	},
	"Fade": {1: ["unseen", "float"], 2: ["solid", "float"], 3: ["dithered", "bool"]},
	"Skin":
	{
		1: ["kinds", "uint32", REPEATED],
		2: ["mesh_from_box", "bytes"],
		3: ["surfaces", "SkinSurface", REPEATED],
		4: ["one_sided", "bool"],
	},
	"SkinSurface":
	{
		1: ["vertices", "bytes"],
		2: ["normals", "bytes"],
		3: ["triangles", "bytes"],
		4: ["joints_a_vertex", "uint32"],
		5: ["joints", "bytes"],
		6: ["weights", "bytes"],
	},
	"Proxy":
	{
		1: ["vertices", "bytes"],
		2: ["triangles", "bytes"],
		3: ["one_sided", "bool"],
		4: ["periods", "float", REPEATED],
	},
	"Entity":
	{
		1: ["id", "uint32"],
		2: ["category", "string"],
		3: ["name", "string"],
		4: ["parts", "Part", REPEATED],
		5: ["attributes", "Attribute", REPEATED],
		6: ["relations", "Relation", REPEATED],
	},
	"Part":
	{
		1: ["id", "uint32"],
		2: ["kind", "uint32"],
		3: ["bone", "uint32"],
		4: ["color", "float", REPEATED],
	},
	"EntityChange":
	{
		1: ["id", "uint32"],
		2: ["attributes", "Attribute", REPEATED],
		3: ["relations", "Relation", REPEATED],
	},
	"Attribute":
	{
		1: ["name", "string"],
		2: ["flag", "bool", ONEOF],
		3: ["integer", "int64", ONEOF],
		4: ["number", "double", ONEOF],
		5: ["text", "string", ONEOF],
	},
	"Relation": {1: ["name", "string"], 2: ["targets", "uint32", REPEATED]},
	"Poses":
	{
		1: ["parts", "bytes"],
		2: ["world_from_box", "bytes"],
		3: ["velocities", "bytes"],
	},
	"Event":
	{
		1: ["name", "string"],
		2: ["entity", "uint32"],
		3: ["attributes", "Attribute", REPEATED],
	},
	"Input": {1: ["actions", "Action", REPEATED]},
	"Action": {1: ["name", "string"], 2: ["strength", "float"]},
	"Environment":
	{
		1: ["sun", "Sun"],
		2: ["ambient", "float", REPEATED],
		3: ["background", "float", REPEATED],
		4: ["fog", "Fog"],
		5: ["lamps", "Lamp", REPEATED],
		6: ["decals", "Decal", REPEATED],
	},
	"Sun":
	{
		1: ["direction", "float", REPEATED],
		2: ["color", "float", REPEATED],
		3: ["shadow", "float"],
		4: ["shadow_fades_from", "float"],
		5: ["shadow_fades_to", "float"],
	},
	"Fog": {1: ["color", "float", REPEATED], 2: ["density", "float"]},
	"Lamp":
	{
		1: ["position", "float", REPEATED],
		2: ["color", "float", REPEATED],
		3: ["range", "float"],
		4: ["decay", "float"],
		5: ["direction", "float", REPEATED],
		6: ["cone_degrees", "float"],
	},
	"Decal": {1: ["kind", "string"], 2: ["world_from_box", "float", REPEATED]},
	"Camera":
	{
		1: ["width", "uint32"],
		2: ["height", "uint32"],
		3: ["world_from_camera", "float", REPEATED],
		4: ["clip_from_camera", "float", REPEATED],
	},
	"View":
	{
		1: ["id", "uint32"],
		2: ["camera", "Camera"],
		3: ["draw", "bool"],
		4: ["cut", "bool"],
		5: ["depth", "bool"],
		6: ["timed", "bool"],
		7: ["jpeg_quality", "uint32"],
		8: ["any_size", "bool"],
	},
	"Settings":
	{
		1: ["renderer", "string"],
		2: ["look", "string"],
		3: ["lockstep", "bool"],
		4: ["options", "Attribute", REPEATED],
		5: ["record", "bool"],
	},
	"Frame":
	{
		1: ["view", "uint32"],
		2: ["tick", "uint64"],
		3: ["camera", "Camera"],
		4: ["depth", "enum"],
		5: ["color", "enum"],
		6: ["stages", "Stage", REPEATED],
	},
	"Stage":
	{
		1: ["name", "string"],
		2: ["milliseconds", "float"],
	},
	"Command":
	{
		1: ["id", "uint64"],
		2: ["step", "Step", ONEOF],
		3: ["capture", "Capture", ONEOF],
		4: ["quit", "Quit", ONEOF],
		5: ["include", "Include", ONEOF],
	},
	"Step": {1: ["ticks", "uint32"], 2: ["input", "Input"]},
	"Capture":
	{
		1: ["camera", "Camera"],
		2: ["color", "bool"],
		3: ["depth", "bool"],
		4: ["isolate", "bool"],
		5: ["parts", "uint32", REPEATED],
		6: ["staged_from_world", "float", REPEATED],
		7: ["effects", "bool"],
		8: ["solid", "bool"],
		9: ["view", "uint32"],
		10: ["underlay", "Underlay"],
	},
	"Underlay": {1: ["color", "bytes"], 2: ["depth", "bytes"]},
	"Include": {1: ["scenes", "string", REPEATED]},
	"Quit": {},
	"Captured":
	{
		1: ["command", "uint64"],
		2: ["tick", "uint64"],
		3: ["capture", "Capture"],
		4: ["depth", "enum"],
	},
	"Done": {1: ["command", "uint64"], 2: ["error", "string"]},
}
