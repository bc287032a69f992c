// Shows a patch of the frame that has had effects drawn into it.
shader_type canvas_item;
render_mode unshaded, blend_disabled;

#include "tone.gdshaderinc"

#if CURRENT_RENDERER == RENDERER_COMPATIBILITY

// The patch has been through the game's tone map, which cannot give every colour. So wherever no
// effect has changed it, the frame's own colour is put back.
uniform sampler2D frame_color : filter_linear, repeat_disable;
uniform vec2 picture_size;

varying vec2 in_frame;

void vertex() {
	in_frame = VERTEX / picture_size;
}

void fragment() {
	vec3 frame = textureLod(frame_color, in_frame, 0.0).rgb;
	vec3 untouched = srgb_from_linear(shown_from_light(light_of_frame(frame)));
	vec3 change = abs(COLOR.rgb - untouched);
	float most = max(change.r, max(change.g, change.b));
	COLOR = vec4(most < 0.008 ? frame : COLOR.rgb + (frame - untouched) * max(1.0 - 8.0 * most, 0.0), 1.0);
}

#else

// The patch is linear light.
uniform bool is_canvas_linear = false;

void fragment() {
	vec3 color = shown_from_light(COLOR.rgb);
	COLOR = vec4(is_canvas_linear ? color : srgb_from_linear(color), 1.0);
}

#endif
