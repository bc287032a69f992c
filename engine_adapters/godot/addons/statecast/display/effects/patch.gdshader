// Shows a patch that was drawn in linear light, as the game's tone map would.
shader_type canvas_item;
render_mode unshaded, blend_disabled;

#include "tone.gdshaderinc"

uniform bool is_canvas_linear = false;

void fragment() {
	vec3 color = clamp(shown_from_light(COLOR.rgb), 0.0, 1.0);
	if (!is_canvas_linear) {
		vec3 curved = 1.055 * pow(color, vec3(1.0 / 2.4)) - 0.055;
		color = mix(curved, 12.92 * color, lessThan(color, vec3(0.0031308)));
	}
	COLOR = vec4(color, 1.0);
}
