// Lays the frame's depth and light into some patches of a view, for effects to be drawn against.
shader_type spatial;

#include "tone.gdshaderinc"

#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
render_mode unshaded, cull_disabled;
#else
render_mode unshaded, cull_disabled, fog_disabled;
#endif

uniform sampler2D frame_color : filter_linear, repeat_disable;
uniform sampler2D frame_depth : filter_nearest, repeat_disable;
// Each is a corner and a size. The patches are in the view, and the view is in the frame.
uniform vec4 patches[16];
uniform vec4 view;
// The frame's surfaces are put back by x metres and y of their depth, for what lies flat on them.
uniform vec2 slack;

varying vec2 in_frame;

void vertex() {
	vec4 bounds = patches[int(round(VERTEX.z))];
	vec2 in_view = bounds.xy + VERTEX.xy * bounds.zw;
	in_frame = view.xy + in_view * view.zw;
	POSITION = vec4((2.0 * in_view - 1.0) * vec2(1.0, -sign(PROJECTION_MATRIX[1][1])), 0.5, 1.0);
}

void fragment() {
	float metres = min(textureLod(frame_depth, in_frame, 0.0).r, 1e7);
	vec4 clip = PROJECTION_MATRIX * vec4(0.0, 0.0, -(metres + slack.x + slack.y * metres), 1.0);
	vec3 light = light_of_frame(textureLod(frame_color, in_frame, 0.0).rgb);
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	DEPTH = clamp(0.5 * clip.z / clip.w + 0.5, 0.0, 1.0);
	FOG = vec4(light, 1.0); // ALBEDO would be taken for sRGB, and converted only roughly.
#else
	DEPTH = clamp(clip.z / clip.w, 0.0, 1.0);
	ALBEDO = light;
#endif
}
