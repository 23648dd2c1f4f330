test:
	nvcc -arch=sm_90 app.cu -o made
	./made
