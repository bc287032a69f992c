// Covers the view with its own depth, in the wire's LOG18 encoding: 18 bits of log depth, 6 to a
// channel, at levels three apart so that an error of one level does no harm.
shader_type spatial;
render_mode unshaded, cull_disabled, depth_test_disabled, depth_draw_never, fog_disabled;

uniform sampler2D depth_buffer : hint_depth_texture, filter_nearest, repeat_disable;

const float NEAREST = 0.01;
const float FARTHEST = 10000.0;
const int BACKGROUND = 262143;

void vertex() {
	POSITION = vec4(VERTEX.xy, 0.5, 1.0);
}

void fragment() {
	float stored = texelFetch(depth_buffer, ivec2(FRAGCOORD.xy), 0).r;
#if CURRENT_RENDERER == RENDERER_MOBILE
	// Its copy of the depth is filtered, which leaks a trace of each surface into the sky beside it.
	for (int index = 0; index < 9; index++) {
		vec2 beside = SCREEN_UV + vec2(ivec2(index % 3, index / 3) - 1) / VIEWPORT_SIZE;
		stored = stored < 1e-3 * texture(depth_buffer, beside).r ? 0.0 : stored;
	}
#endif
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	vec4 point = INV_PROJECTION_MATRIX * vec4(0.0, 0.0, stored * 2.0 - 1.0, 1.0);
#else
	vec4 point = INV_PROJECTION_MATRIX * vec4(0.0, 0.0, stored, 1.0);
#endif
	float metres = clamp(-point.z / point.w, NEAREST, FARTHEST);
	float steps = log(metres / NEAREST) / log(FARTHEST / NEAREST) * float(BACKGROUND - 1);
	int code = stored == 0.0 ? BACKGROUND : int(round(steps)); // The far plane is stored as 0.
	vec3 levels = (64.0 + 3.0 * vec3(ivec3(code >> 12, (code >> 6) & 63, code & 63))) / 255.0;
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	ALBEDO = levels;
#else
	ALBEDO = pow((levels + 0.055) / 1.055, vec3(2.4)); // The tone mapper encodes it as sRGB again.
#endif
}
