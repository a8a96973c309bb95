// Command synthetic writes testdata/population.csv: made-up counts in the shape of Barcelona's
// population register. Only the names of the districts and neighbourhoods are real.
package main

import (
	"bytes"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
)

//go:generate go run . ../../testdata/population.csv

type district struct {
	name string
	// typical is the mean count of a row, and spread how much the neighbourhoods differ.
	typical, spread float64
	neighbourhoods  []string
}

var districts = []district{
	{"Ciutat Vella", 130, 0.55, []string{
		"el Raval", "el Barri Gòtic", "la Barceloneta", "Sant Pere, Santa Caterina i la Ribera",
	}},
	{"Eixample", 225, 0.15, []string{
		"el Fort Pienc", "la Sagrada Família", "la Dreta de l'Eixample", "l'Antiga Esquerra de l'Eixample",
		"la Nova Esquerra de l'Eixample", "Sant Antoni",
	}},
	{"Sants-Montjuïc", 118, 0.6, []string{
		"el Poble Sec", "la Marina del Prat Vermell", "la Marina de Port", "la Font de la Guatlla",
		"Hostafrancs", "la Bordeta", "Sants - Badal", "Sants",
	}},
	{"Les Corts", 140, 0.4, []string{
		"les Corts", "la Maternitat i Sant Ramon", "Pedralbes",
	}},
	{"Sarrià-Sant Gervasi", 127, 0.35, []string{
		"Vallvidrera, el Tibidabo i les Planes", "Sarrià", "les Tres Torres", "Sant Gervasi - la Bonanova",
		"Sant Gervasi - Galvany", "el Putxet i el Farró",
	}},
	{"Gràcia", 125, 0.55, []string{
		"Vallcarca i els Penitents", "el Coll", "la Salut", "la Vila de Gràcia",
		"el Camp d'en Grassot i Gràcia Nova",
	}},
	{"Horta-Guinardó", 80, 0.85, []string{
		"el Baix Guinardó", "Can Baró", "el Guinardó", "la Font d'en Fargues",
		"el Carmel", "la Teixonera", "Sant Genís dels Agudells", "Montbau",
		"la Vall d'Hebron", "la Clota", "Horta",
	}},
	{"Nou Barris", 66, 0.7, []string{
		"Vilapicina i la Torre Llobeta", "Porta", "el Turó de la Peira", "Can Peguera",
		"la Guineueta", "Canyelles", "les Roquetes", "Verdun",
		"la Prosperitat", "la Trinitat Nova", "Torre Baró", "Ciutat Meridiana",
		"Vallbona",
	}},
	{"Sant Andreu", 110, 0.8, []string{
		"la Trinitat Vella", "Baró de Viver", "el Bon Pastor", "Sant Andreu",
		"la Sagrera", "el Congrés i els Indians", "Navas",
	}},
	{"Sant Martí", 120, 0.3, []string{
		"el Camp de l'Arpa del Clot", "el Clot", "el Parc i la Llacuna del Poblenou", "la Vila Olímpica del Poblenou",
		"el Poblenou", "Diagonal Mar i el Front Marítim del Poblenou", "el Besòs i el Maresme", "Provençals del Poblenou",
		"Sant Martí de Provençals", "la Verneda i la Pau",
	}},
}

// ageShares is the relative size of each five-year age group.
var ageShares = []float64{86, 88, 85, 84, 97, 140, 165, 170, 165, 150, 140, 126, 112, 105, 92, 72, 68, 45, 20, 5}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: synthetic FILE")
	}
	if err := os.WriteFile(os.Args[1], population(), 0o666); err != nil {
		log.Fatal(err)
	}
}

// population has a row for every year from 2017 back to 2013, sex, age and neighbourhood. A
// five-year group has five rows, but the oldest has one.
func population() []byte {
	random := rand.New(rand.NewPCG(2013, 2017))
	var sizes []float64
	for _, d := range districts {
		for range d.neighbourhoods {
			sizes = append(sizes, d.typical*math.Exp(d.spread*random.NormFloat64()-d.spread*d.spread/2)/105)
		}
	}
	out := bytes.NewBufferString(`"Year","District.Code","District.Name","Neighborhood.Code","Neighborhood.Name","Gender","Age","Number"` + "\n")
	for year := 2017; year >= 2013; year-- {
		for _, gender := range []string{"Male", "Female"} {
			for age := range 96 {
				label := fmt.Sprintf("%d-%d", age/5*5, age/5*5+4)
				if age == 95 {
					label = ">=95"
				}
				code := 0
				for i, d := range districts {
					for _, name := range d.neighbourhoods {
						expected := sizes[code] * ageShares[age/5]
						code++
						count := max(0, math.Round(expected+math.Sqrt(expected)*random.NormFloat64()))
						fmt.Fprintf(out, "%d,%d,%q,%d,%q,%q,%q,%.0f\n", year, i+1, d.name, code, name, gender, label, count)
					}
				}
			}
		}
	}
	return out.Bytes()
}
