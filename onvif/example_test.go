package onvif_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/weft/weft/onvif"
)

func ExampleFind() {
	search := onvif.Search{User: "admin", Password: os.Getenv("CAMERA_PASSWORD")}
	cameras, err := onvif.Find(context.Background(), search)
	if err != nil {
		log.Print(err) // other networks may still have had cameras
	}
	for _, camera := range cameras {
		if camera.Err != nil {
			fmt.Println(camera.Host, camera.Err)
		}
		for _, stream := range camera.Streams {
			fmt.Println(camera.Name, stream.Profile, stream.URI)
		}
	}
}
