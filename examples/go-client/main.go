// Submits a spec to the server of SLIPWAY_SERVER with SLIPWAY_TOKEN, and prints each phase. Exits
// with 0 if the job succeeded. The server may restart meanwhile.
//
//	./generate && go run . SPEC_FILE
package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	pb "example.com/slipway-client/slipwayv1"
)

// dial uses TLS off loopback, so that the token crosses no network in the clear.
func dial(address string) (*grpc.ClientConn, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fmt.Errorf("SLIPWAY_SERVER and SLIPWAY_WATCHER take HOST:PORT: %w", err)
	}
	security := credentials.NewTLS(nil)
	if file := os.Getenv("SLIPWAY_TLS_CA_FILE"); file != "" {
		if security, err = credentials.NewClientTLSFromFile(file, ""); err != nil {
			return nil, fmt.Errorf("SLIPWAY_TLS_CA_FILE: %w", err)
		}
	} else if os.Getenv("SLIPWAY_TLS") != "1" && (host == "localhost" || net.ParseIP(host).IsLoopback()) {
		security = insecure.NewCredentials()
	}
	return grpc.NewClient(address, grpc.WithTransportCredentials(security), grpc.WithNoProxy())
}

// isTransient is true of a server that is away, and of one that cancels its calls to shut down.
func isTransient(err error) bool {
	return status.Code(err) == codes.Unavailable || status.Code(err) == codes.Canceled
}

// submit repeats its call under one request id, so the job never runs twice.
func submit(ctx context.Context, client pb.ExperimentServiceClient, spec string) (*pb.Experiment, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	request := &pb.CreateExperimentRequest{
		Source:    &pb.CreateExperimentRequest_Text{Text: spec},
		RequestId: rand.Text(),
	}
	for {
		experiment, err := client.CreateExperiment(ctx, request, grpc.WaitForReady(true))
		if !isTransient(err) {
			return experiment, err
		}
		time.Sleep(time.Second)
	}
}

// watch prints each phase once and in order, and returns the experiment's last event.
func watch(ctx context.Context, client pb.StatusWatcherServiceClient, id string) (*pb.Event, error) {
	request := &pb.WatchExperimentsRequest{ExperimentId: id}
	for {
		stream, err := client.WatchExperiments(ctx, request)
		for err == nil {
			var batch *pb.WatchExperimentsResponse
			if batch, err = stream.Recv(); err != nil {
				break
			}
			for _, event := range batch.Events {
				if event.Type == pb.EventType_EVENT_TYPE_DELETED {
					return nil, errors.New("the experiment was deleted")
				}
				if event.Type != pb.EventType_EVENT_TYPE_UPDATED {
					fmt.Println(event.Phase)
				}
				switch event.Phase {
				case pb.Phase_PHASE_SUCCEEDED, pb.Phase_PHASE_FAILED, pb.Phase_PHASE_CANCELLED:
					return event, nil
				}
			}
			request.AfterSequence = &batch.Sequence
		}
		if !isTransient(err) {
			return nil, err
		}
		time.Sleep(time.Second)
	}
}

func run(path string) error {
	spec, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	server, err := dial(os.Getenv("SLIPWAY_SERVER"))
	if err != nil {
		return err
	}
	defer server.Close()
	watcher, err := dial(cmp.Or(os.Getenv("SLIPWAY_WATCHER"), os.Getenv("SLIPWAY_SERVER")))
	if err != nil {
		return err
	}
	defer watcher.Close()

	ctx := metadata.AppendToOutgoingContext(context.Background(),
		"authorization", "Bearer "+os.Getenv("SLIPWAY_TOKEN"))
	experiment, err := submit(ctx, pb.NewExperimentServiceClient(server), string(spec))
	if err != nil {
		return err
	}
	last, err := watch(ctx, pb.NewStatusWatcherServiceClient(watcher), experiment.Id)
	if err == nil && last.Phase != pb.Phase_PHASE_SUCCEEDED {
		return errors.New(last.Message)
	}
	return err
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: slipway-client SPEC_FILE")
	}
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}
