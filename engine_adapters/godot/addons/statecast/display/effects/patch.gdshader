// Shows a patch of the frame that has had effects drawn into it.
shader_type canvas_item;
render_mode unshaded, blend_disabled;

#include "tone.gdshaderinc"

uniform sampler2D frame_color : filter_linear, repeat_disable;
uniform vec2 picture_size;
uniform bool is_canvas_linear = false;

varying vec2 in_frame;

void vertex() {
	in_frame = VERTEX / picture_size;
}

float most_of(vec3 color) {
	return max(abs(color.r), max(abs(color.g), abs(color.b)));
}

void fragment() {
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	// The patch has been through the game's tone map, which cannot give every colour. So wherever no
	// effect has changed it, the frame's own colour is put back.
	vec3 frame = textureLod(frame_color, in_frame, 0.0).rgb;
	vec3 untouched = srgb_from_linear(shown_from_light(light_of_frame(frame)));
	float change = most_of(COLOR.rgb - untouched);
	vec3 mended = COLOR.rgb + (frame - untouched) * max(1.0 - 8.0 * change, 0.0);
	COLOR = vec4(change < 0.008 ? frame : mended, 1.0);
#else
	vec3 light = COLOR.rgb;
#ifdef HAS_TOE
	// Under AgX a pure colour is a small difference of large values, and half floats lose it.
	vec3 untouched = light_of_frame(textureLod(frame_color, in_frame, 0.0).rgb);
	light = most_of(light - untouched) < 0.003 * most_of(untouched) ? untouched : light;
#endif
	vec3 color = shown_from_light(light);
	COLOR = vec4(is_canvas_linear ? color : srgb_from_linear(color), 1.0);
#endif
}
