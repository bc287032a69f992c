// A tone map that can be undone. tone.gd fits it to the game's own, which is what effects need.

uniform mat3 inset = mat3(1.0);
uniform mat3 outset = mat3(1.0);
uniform mat3 inverse_inset = mat3(1.0);
uniform mat3 inverse_outset = mat3(1.0);
// Above the knee, the curve is a quadratic over a quadratic, of the distance from the knee.
uniform vec3 numerator = vec3(0.0, 1.0, 0.0);
uniform vec3 denominator = vec3(0.0, 0.0, 1.0);
// With HAS_TOE, the curve below it is p / (p + toe), where p is a power of the light. That is no
// uniform, because a software renderer would run both branches.
uniform float knee = 0.0;
uniform float toe = 1.0;
uniform float power = 1.0;

vec3 shown_from_light(vec3 light) {
	vec3 x = max(inset * light, 0.0);
	vec3 s = max(x - knee, 0.0);
	vec3 y = (s * (numerator.x * s + numerator.y) + numerator.z)
			/ (s * (denominator.x * s + denominator.y) + denominator.z) + knee;
#ifdef HAS_TOE
	vec3 p = pow(x + 1e-9, vec3(power));
	y = mix(y, p / (p + toe), lessThan(x, vec3(knee)));
#endif
	return clamp(outset * y, 0.0, 1.0);
}

vec3 light_from_shown(vec3 shown) {
	vec3 y = max(inverse_outset * shown, 0.0);
	vec3 s = max(y - knee, 0.0);
	vec3 a = numerator.x - s * denominator.x;
	vec3 b = numerator.y - s * denominator.y;
	vec3 c = numerator.z - s * denominator.z;
	vec3 x = -2.0 * c / (b + sqrt(max(b * b - 4.0 * a * c, 0.0))) + knee; // This root allows a = 0.
#ifdef HAS_TOE
	vec3 low = min(y, knee);
	x = mix(x, pow(toe * low / (1.0 - low) + 1e-12, vec3(1.0 / power)), lessThan(y, vec3(knee)));
#endif
	return inverse_inset * x;
}

#if CURRENT_RENDERER == RENDERER_COMPATIBILITY

// Its sRGB has no straight piece near black, and its tone maps take no light below zero.
vec3 srgb_from_linear(vec3 color) {
	return max(1.055 * pow(color + 1e-9, vec3(1.0 / 2.4)) - 0.055, 0.0);
}

vec3 light_of_frame(vec3 srgb) {
	return max(light_from_shown(pow((srgb + 0.055) / 1.055, vec3(2.4))), 0.0);
}

#else

vec3 srgb_from_linear(vec3 color) {
	vec3 curved = 1.055 * pow(color, vec3(1.0 / 2.4)) - 0.055;
	return mix(curved, 12.92 * color, lessThan(color, vec3(0.0031308)));
}

vec3 light_of_frame(vec3 srgb) {
	vec3 curved = pow((srgb + 0.055) / 1.055, vec3(2.4));
	return light_from_shown(mix(curved, srgb / 12.92, lessThan(srgb, vec3(0.04045))));
}

#endif
