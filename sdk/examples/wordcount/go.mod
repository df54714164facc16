module example.com/wordcount

go 1.26.0
