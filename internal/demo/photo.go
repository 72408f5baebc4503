package demo

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"
)

const photoName = "espresso-machine.png"

// samplePhoto draws an espresso machine with a cracked front, as a PNG.
func samplePhoto() []byte {
	var (
		wall, table = color.RGBA{233, 226, 214, 255}, color.RGBA{166, 124, 82, 255}
		body, steel = color.RGBA{190, 44, 38, 255}, color.RGBA{176, 182, 190, 255}
		dark, white = color.RGBA{38, 40, 46, 255}, color.RGBA{250, 250, 250, 255}
	)
	picture := image.NewRGBA(image.Rect(0, 0, 480, 480))
	fill := func(c color.Color, left, top, right, bottom int) {
		draw.Draw(picture, image.Rect(left, top, right, bottom), image.NewUniform(c), image.Point{}, draw.Src)
	}
	fill(wall, 0, 0, 480, 390)
	fill(table, 0, 390, 480, 480)
	fill(body, 110, 80, 370, 410)
	fill(dark, 135, 220, 345, 375)  // the recess
	fill(steel, 100, 64, 380, 84)   // the top
	fill(steel, 100, 375, 380, 415) // the drip tray
	fill(steel, 205, 220, 275, 262) // the filter
	fill(steel, 275, 238, 410, 254) // its handle
	fill(white, 212, 322, 268, 375) // a cup
	fill(white, 135, 112, 160, 137) // two buttons
	fill(white, 172, 112, 197, 137)
	for y, x := 84, 330; y < 220; y++ { // the crack zigzags down to the left
		x += []int{-2, 1}[y/17%2]
		fill(dark, x, y, x+7, y+1)
	}

	var file bytes.Buffer
	_ = png.Encode(&file, picture) // a buffer takes any write
	return file.Bytes()
}
