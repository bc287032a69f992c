// Copies a frame to the canvas. Lights and blending would be paid for at every pixel in software.
shader_type canvas_item;
render_mode unshaded, blend_disabled;
